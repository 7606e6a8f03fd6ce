"""The sampling core. It needs only JAX, NumPyro and what they install.

A model is traced on every call, so nothing that it reads can go stale (`target`). `chains` then
drives NUTS (`nuts`, `trajectory`) through warm-up (`metric`) and sampling.
"""
