# The layers of docs/ARCHITECTURE.md. Imports lead down: doors, ops, world, rules, analyzers.
forbidden_deps:
  - { from: acc-lsp/src/ops, to: acc-lsp/src/doors }
  - { from: acc-lsp/src/world, to: acc-lsp/src/doors }
  - { from: acc-lsp/src/world, to: acc-lsp/src/ops }
  - { from: acc-lsp/src/rules, to: acc-lsp/src/doors }
  - { from: acc-lsp/src/rules, to: acc-lsp/src/ops }
  - { from: acc-lsp/src/rules, to: acc-lsp/src/world }
  - { from: analyzers, to: acc-lsp }
  # A door reaches the ledger only through an operation.
  - { from: acc-lsp/src/doors, to: acc-lsp/src/world/ledger }

# A page of the manual, which its name would make a contract.
ignore: [/docs/agents.md]
