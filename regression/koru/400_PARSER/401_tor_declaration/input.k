tor ping {}
