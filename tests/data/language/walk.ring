# Israeli and Jalfon's tokens, which the built-in israeli-jalfon passes by a coin.
protocol walk
var token: bool
assume some(token)
rule for q in neighbours: token -> token, q.token := false, true
legitimate count(token) == 1
