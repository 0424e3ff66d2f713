import std/io

tor chime {}

chime = std/io:print.ln("ding")

chime()
