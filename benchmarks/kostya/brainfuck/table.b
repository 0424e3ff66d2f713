Reads one byte N and writes the multiplication table from N times N down to 1 times 1
Each product is one byte and is made by adding 1 at a time
Cells: 0 N   1 row   2 column   3 additions left   4 unused   5 product   6 spare

,
[->+>>>>>+<<<<<<] >>>>>> [-<<<<<<+>>>>>>] <<<<<         row = N
[
  < [->>+>>>>+<<<<<<] >>>>>> [-<<<<<<+>>>>>>] <<<<      column = N
  [
    < [->>+>>>+<<<<<] >>>>> [-<<<<<+>>>>>] <<<          additions left = row
    [
      < [->>>+>+<<<<] >>>> [-<<<<+>>>>] <<< -           add the column to the product
    ]
    >> . [-] <<< -                                      write and clear the product
  ]
  < -
]
