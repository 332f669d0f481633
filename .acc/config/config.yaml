# Imports lead only to the left in this list, which docs/ARCHITECTURE.md explains:
# common config platform git ledger project claims graph changes
# conflicts tasks runner agents operations live lsp mcp cli
forbidden_deps:
  - { from: analyzers, to: acc-lsp }
  - { from: acc-lsp/src/common, to: acc-lsp/src }

  - { from: acc-lsp/src/config, to: acc-lsp/src/platform }
  - { from: acc-lsp/src/config, to: acc-lsp/src/git }
  - { from: acc-lsp/src/config, to: acc-lsp/src/ledger }
  - { from: acc-lsp/src/config, to: acc-lsp/src/project }
  - { from: acc-lsp/src/config, to: acc-lsp/src/claims }
  - { from: acc-lsp/src/config, to: acc-lsp/src/graph }
  - { from: acc-lsp/src/config, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/config, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/config, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/config, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/config, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/config, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/config, to: acc-lsp/src/live }
  - { from: acc-lsp/src/config, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/config, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/config, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/platform, to: acc-lsp/src/git }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/ledger }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/project }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/claims }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/graph }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/live }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/platform, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/git, to: acc-lsp/src/ledger }
  - { from: acc-lsp/src/git, to: acc-lsp/src/project }
  - { from: acc-lsp/src/git, to: acc-lsp/src/claims }
  - { from: acc-lsp/src/git, to: acc-lsp/src/graph }
  - { from: acc-lsp/src/git, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/git, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/git, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/git, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/git, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/git, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/git, to: acc-lsp/src/live }
  - { from: acc-lsp/src/git, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/git, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/git, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/ledger, to: acc-lsp/src/project }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/claims }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/graph }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/live }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/ledger, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/project, to: acc-lsp/src/claims }
  - { from: acc-lsp/src/project, to: acc-lsp/src/graph }
  - { from: acc-lsp/src/project, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/project, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/project, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/project, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/project, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/project, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/project, to: acc-lsp/src/live }
  - { from: acc-lsp/src/project, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/project, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/project, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/claims, to: acc-lsp/src/graph }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/live }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/claims, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/graph, to: acc-lsp/src/changes }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/live }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/graph, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/changes, to: acc-lsp/src/conflicts }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/live }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/changes, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/tasks }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/live }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/conflicts, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/tasks, to: acc-lsp/src/runner }
  - { from: acc-lsp/src/tasks, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/tasks, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/tasks, to: acc-lsp/src/live }
  - { from: acc-lsp/src/tasks, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/tasks, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/tasks, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/runner, to: acc-lsp/src/agents }
  - { from: acc-lsp/src/runner, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/runner, to: acc-lsp/src/live }
  - { from: acc-lsp/src/runner, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/runner, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/runner, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/agents, to: acc-lsp/src/operations }
  - { from: acc-lsp/src/agents, to: acc-lsp/src/live }
  - { from: acc-lsp/src/agents, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/agents, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/agents, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/operations, to: acc-lsp/src/live }
  - { from: acc-lsp/src/operations, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/operations, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/operations, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/live, to: acc-lsp/src/lsp }
  - { from: acc-lsp/src/live, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/live, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/lsp, to: acc-lsp/src/mcp }
  - { from: acc-lsp/src/lsp, to: acc-lsp/src/cli }

  - { from: acc-lsp/src/mcp, to: acc-lsp/src/cli }

# A page of the manual, which its name would make a contract.
ignore: [/docs/agents.md]
