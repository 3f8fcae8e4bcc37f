# Arora, Dolev and Gouda, "Maintaining digital clocks in step". The rules are recalled.
protocol unison "Arora, Dolev and Gouda's synchronous unison"

param m = max(2, 2 * (n div 2) - 1) "the period of the clocks"
scheduler synchronous
var c: 0..m-1

rule true -> c := (min(left.c, c, right.c) + 1) mod m

legitimate all(c == left.c)
