---@meta
--- The parts of the server's answers that the plugin reads. A JSON null is `nil`.

---@class acc.Claim
---@field scope string
---@field worker string
---@field mode 'read'|'write'
---@field note? string
---@field task? string
---@field automatic boolean
---@field seconds_left integer

---@class acc.Waiting
---@field worker string
---@field scopes string[]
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
