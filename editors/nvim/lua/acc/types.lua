---@meta
--- The parts of the server's answers that the plugin reads. A JSON null is `nil`.

---@class acc.Claim
---@field scope string
---@field path string The scope without its symbol.
---@field worker string
---@field mode 'read'|'write'
---@field note? string
---@field task? string
---@field automatic boolean
---@field term string

---@class acc.Waiting
---@field worker string
---@field scopes string[]
---@field paths string[]
---@field note? string

---@class acc.Worker
---@field name string
---@field parent? string
---@field role? string
---@field coordinator boolean

---@class acc.Ownership
---@field status? 'disabled'
---@field owner? string
---@field claim? acc.Claim
---@field mine boolean
---@field writable boolean
---@field claims acc.Claim[]
---@field you? string

---@class acc.Board
---@field status? 'disabled'
---@field you? string
---@field workers acc.Worker[]
---@field claims acc.Claim[]
---@field queue acc.Waiting[]
---@field progress { total: integer, done?: integer, skipped?: integer }
---@field tasks acc.Task[] Those that are not finished.
---@field jobs acc.Job[]
---@field stale? string Why this is only the last known state.

---@class acc.Task
---@field id string
---@field outcome string
---@field status string
---@field reason? string
---@field phase string
---@field worker? string
---@field waits_for string[]
---@field overdue boolean

---@class acc.Job A worker that acc-lsp has started.
---@field worker string
---@field task? string
---@field stage string
---@field reason? string

---@class acc.Side
---@field worker? string
---@field checkout? string
---@field branch? string
---@field places { path: string, range?: { start: { line: integer } } }[]
---@field does string

---@class acc.Conflict
---@field id string
---@field message string
---@field strategy string What `conflict_policy` proposes.
---@field state string
---@field decision? string What was decided, unless it is open.
---@field code string
---@field path string
---@field sides acc.Side[]

---@class acc.Conflicts
---@field conflicts acc.Conflict[]
---@field unexamined { checkout: string, reason: string }[]

---@class acc.Diff
---@field title string
---@field unsaved boolean
---@field note? string
---@field base? string
---@field text? string
---@field patch string

---@class acc.Diffs
---@field path string
---@field message? string
---@field diffs acc.Diff[]

---@class acc.Impact
---@field path string
---@field max_depth integer
---@field reaches_further boolean
---@field dependents { path: string, hop: integer }[]
---@field affected_tests string[]
---@field constraints { text: string, source: string }[]
---@field workers acc.Claim[]

---@class acc.Event
---@field at string
---@field kind string
---@field message string

---@class acc.Error
---@field message string
---@field kind? string
---@field hint? string

---@alias acc.Callback fun(result: any?, err: acc.Error?)
