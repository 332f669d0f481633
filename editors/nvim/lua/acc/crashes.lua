--- Starts a crashed server again, since without one a claimed file looks like any other.

local client = require('acc.client')
local text = require('acc.text')

local M = {}

--- The server is left stopped once it has crashed this often within `WINDOW_MS`.
local MAX_CRASHES = 3
local WINDOW_MS = 180000
--- Neovim takes the dead server off its buffers meanwhile.
local PAUSE_MS = 500
--- How Neovim ends a server that it was told to stop by force.
local SIGTERM = 15

--- When each project's server has crashed lately.
---@type table<string, integer[]>
local crashes = {}

---@param root string
local function recover(root)
  local now = vim.uv.now()
  crashes[root] = vim.tbl_filter(function(time)
    return now - time < WINDOW_MS
  end, crashes[root] or {})
  table.insert(crashes[root], now)
  if #crashes[root] < MAX_CRASHES then
    client.revive(root)
    return
  end
  crashes[root] = nil
  text.notify(
    ('The server crashed %d times, so ownership is not shown. '):format(MAX_CRASHES)
      .. '`:Acc` starts it again, and `:checkhealth acc` may say why.',
    vim.log.levels.ERROR
  )
end

--- The `on_exit` of |vim.lsp.ClientConfig|.
---@param code integer
---@param signal integer
---@param id integer
function M.on_exit(code, signal, id)
  local server = vim.lsp.get_client_by_id(id)
  -- One that could not even start would only fail again.
  local root = server and server.initialized and server.root_dir
  if root and signal ~= SIGTERM and (code ~= 0 or signal ~= 0) then
    vim.defer_fn(function()
      if vim.v.exiting == vim.NIL and vim.lsp.is_enabled('acc') then
        recover(root)
      end
    end, PAUSE_MS)
  end
end

return M
