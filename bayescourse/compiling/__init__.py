"""The compile cache, and all that leans on JAX's internals.

A trace is split into what depends on the parameters and what does not (`staging`), and only the
structure of the first part (`fingerprint`) decides whether code is compiled again (`compiler`,
`store`).
"""
