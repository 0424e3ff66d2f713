pub tor area { width: u32, height: u32 } -> u32

area -> width * height
