--- The public API. See |acc-api|.

local M = {}

--- How long a call without a callback blocks, beyond the `wait` that it asked for.
local PATIENCE_SECONDS = 30

--- Runs one of the server's operations. Without `callback` it blocks, and returns the answer.
---@param operation string `claim`, `owner`, ...: any `acc/*` request, without the prefix.
---@param params? table The request's parameters. `root` picks another project than the current.
---@param callback? acc.Callback
---@return table? result
---@return acc.Error? err
function M.request(operation, params, callback)
  vim.validate('operation', operation, 'string')
  vim.validate('params', params, 'table', true)
  vim.validate('callback', callback, 'function', true)
  local client = require('acc.client')
  params = vim.tbl_extend('force', vim.empty_dict(), params or {})
  local root = params.root and vim.fs.normalize(vim.fs.abspath(params.root))
    or client.current_root()
  params.root = nil
  if callback then
    return client.request(root, 'acc/' .. operation, params, callback)
  end
  local answer ---@type { result: table?, err: acc.Error? }?
  client.request(root, 'acc/' .. operation, params, function(result, err)
    answer = { result = result, err = err }
  end)
  vim.wait(1000 * (PATIENCE_SECONDS + (tonumber(params.wait) or 0)), function()
    return answer ~= nil
  end, 5)
  answer = answer or { err = { message = 'The server has not answered, and may still act' } }
  return answer.result, answer.err
end

---@alias acc.Call fun(params?: table, callback?: acc.Callback): table?, acc.Error?

--- Every operation is a function of this table, as |acc.request()| with its name filled in.
---@class acc.Agent: { [string]: acc.Call }
---@field claim acc.Call
---@field release acc.Call
---@field owner acc.Call
---@field agents acc.Call
---@field impact acc.Call
---@field context acc.Call
---@field leave acc.Call

--- A handle through which an agent inside the editor acts under its own name. It stays with the
--- project that it was made in, wherever the user goes next.
---@param name string
---@param opts? { root?: string }
---@return acc.Agent
function M.worker(name, opts)
  vim.validate('name', name, function(given)
    return type(given) == 'string' and given:find('%S') ~= nil
  end, 'a name that is not empty')
  local own = { worker = name, root = opts and opts.root or require('acc.client').current_root() }
  return setmetatable({}, {
    ---@param operation string
    ---@return acc.Call
    __index = function(_, operation)
      return function(params, callback)
        return M.request(operation, vim.tbl_extend('force', params or {}, own), callback)
      end
    end,
  })
end

--- Who holds a buffer's file, escaped for 'statusline'. Empty where claims are off.
---@param buf? integer The current buffer if not given.
---@return string
function M.statusline(buf)
  return require('acc.text').for_statusline(vim.b[buf or 0].acc_status or '')
end

return M
