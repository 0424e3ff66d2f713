import std/io

tor weigh { grams: u32 }
| light u32
| heavy u32
