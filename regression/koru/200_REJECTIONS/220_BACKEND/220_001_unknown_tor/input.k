import std/io

vanish(quietly: true)
