# The development network is set up in brownie_hooks.py: Brownie's compiled wheel crashes on
# `networks` settings in this file.
compiler:
  evm_version: cancun
  solc:
    version: 0.8.39
    # The IR pipeline makes the exported verifier a sixth dearer to deploy.
    viaIR: false
    optimizer:
      enabled: true
      runs: 10000
    remappings:
      - "@openzeppelin=node_modules/@openzeppelin"
