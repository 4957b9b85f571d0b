"""Exact best-subset selection. This package is optional reading.

Its answers are those of a loop that fits every subset, and nothing in the book
depends on how it finds them sooner. If you do read it, go in this order:

search        the public calls, which choose the table or the tree
gram_schmidt  projections that track their rounding
reduction     to at most d + 1 rows, free of units and of `always`; and ties
table         scores every subset: for few subsets or many responses
tree          branch and bound, for one response
nodes         a batch of the tree's nodes, and the bounds on their RSS
screen        rules out all of a node's singles, pairs or triples at once
budget        counts the work, and stops it at a limit

Throughout, Gram matrices only rule subsets out, and only beyond a margin for
their rounding. Residual vectors decide among the subsets that are left.
"""
