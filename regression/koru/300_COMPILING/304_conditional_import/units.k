pub tor get-length-unit {} -> string

get-length-unit -> "metres"
