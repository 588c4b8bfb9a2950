"""Reading a meter, price or PV file as people really have it.

`sheets` turns the file into rows of text, and `layout` finds the table among them. `stamps` and
`zones` make times of its cells, `numbers` and `units` make values, and `intervals` lays those
on a regular index. `series` runs them in that order, and `alignment` joins several files.
"""
