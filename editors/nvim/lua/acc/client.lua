--- Finds or starts a project's server, and sends it requests.

local text = require('acc.text')

local M = {}

local INSTALL_HINT = 'Install it, or set `cmd` as in :help acc-config.'

---@param path string
---@return string?
local function root_above(path)
  local marker = vim.fs.find({ '.acc', '.git' }, { path = path, upward = true })[1]
  return marker and vim.fs.dirname(marker)
end

--- The name of the file in a buffer, unless it shows something else, such as `fugitive://...`.
---@param buf integer
---@return string?
function M.file_of(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.bo[buf].buftype == '' and name ~= '' and not name:find('^%a[%w+.-]+://') and name
    or nil
end

--- The project of a buffer's file. Git's own, such as a commit message, have none.
---@param buf integer
---@return string?
function M.root_of(buf)
  local file = M.file_of(buf)
  return file and not file:find('[/\\]%.git[/\\]') and root_above(file) or nil
end

--- The project of the current file or view, else of the working directory.
---@return string?
function M.current_root()
  local attached = vim.lsp.get_clients({ name = 'acc', bufnr = 0 })[1]
  return vim.b.acc_root
    or attached and attached.root_dir
    or M.root_of(0)
    or root_above(vim.fn.getcwd())
end

--- Why the server cannot start, if it cannot.
---@return acc.Error?
function M.missing_server()
  local cmd = vim.lsp.config.acc.cmd
  if type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
    return { message = ('`%s` was not found'):format(cmd[1]), hint = INSTALL_HINT }
  end
end

---@param err acc.Error
---@return string
function M.describe(err)
  return err.hint and ('%s. %s'):format(err.message, err.hint) or err.message
end

---@param root string?
---@return vim.lsp.Client?
function M.running(root)
  return vim.iter(vim.lsp.get_clients({ name = 'acc' })):find(function(client)
    return client.root_dir == root and not client:is_stopped()
  end)
end

--- Starts the project's server, unless it runs.
---@param root string?
---@param opts vim.lsp.start.Opts
---@return vim.lsp.Client?
local function start(root, opts)
  local config = vim.tbl_extend('force', vim.deepcopy(vim.lsp.config.acc), { root_dir = root })
  local id = vim.lsp.start(config, opts)
  return id and vim.lsp.get_client_by_id(id)
end

--- Attaches a buffer as |vim.lsp.enable()| would, by the user's `filetypes` and `root_dir`.
---@param buf integer
local function attach(buf)
  local config = vim.lsp.config.acc --[[@as vim.lsp.Config]]
  if config.filetypes and not vim.list_contains(config.filetypes, vim.bo[buf].filetype) then
    return
  end
  ---@param root? string
  local function on_dir(root)
    start(root, { bufnr = buf })
  end
  local root_dir = config.root_dir
  if type(root_dir) == 'function' then
    root_dir(buf, on_dir)
  else
    on_dir(root_dir)
  end
end

--- Starts a project's server. Files whose server had died get the new one.
---@param root string
---@return vim.lsp.Client?
function M.revive(root)
  for _, buf in ipairs(vim.lsp.is_enabled('acc') and vim.api.nvim_list_bufs() or {}) do
    if vim.api.nvim_buf_is_loaded(buf) and M.root_of(buf) == root then
      attach(buf)
    end
  end
  return start(root, { attach = false })
end

--- Does for a newly opened file what |vim.lsp.enable()| leaves out: it passes over files that have
--- no type, and says nothing when the server is missing.
---@param buf integer
function M.on_file(buf)
  local root = vim.lsp.is_enabled('acc') and M.root_of(buf)
  if not root then
    return
  end
  local missing = M.missing_server()
  if missing and vim.uv.fs_stat(vim.fs.joinpath(root, '.acc')) then
    vim.notify_once('acc: ' .. M.describe(missing), vim.log.levels.WARN)
  elseif not missing and vim.bo[buf].filetype == '' then
    attach(buf)
  end
end

--- Neovim 0.11 decodes a JSON null as `nil`, and 0.12 as |vim.NIL|, which is true.
---@generic T
---@param value T
---@return T?
function M.without_nulls(value)
  if type(value) == 'table' then
    for key, item in pairs(value) do
      value[key] = M.without_nulls(item)
    end
  end
  if value ~= vim.NIL then
    return value
  end
end

--- Sends a request once the server is ready. `callback` runs once, also if the server dies.
---@param client vim.lsp.Client
---@param method string
---@param params table
---@param callback acc.Callback
function M.send(client, method, params, callback)
  local timer, is_sent = assert(vim.uv.new_timer()), false
  ---@type acc.Callback
  local function finish(result, err)
    if not timer:is_closing() then
      timer:close()
      callback(result, err)
    end
  end
  local function advance()
    if client:is_stopped() then
      finish(nil, { message = 'The server has stopped', hint = 'See :checkhealth acc.' })
    elseif client.initialized and not is_sent then
      is_sent = true
      ---@diagnostic disable-next-line: param-type-mismatch
      client:request(method, params, function(err, result)
        err = M.without_nulls(err)
        finish(
          M.without_nulls(result),
          err and (err.data or { message = err.message }) --[[@as acc.Error?]]
        )
      end)
    end
  end
  -- Neovim has no event for a server that dies before it answers.
  timer:start(50, 50, vim.schedule_wrap(advance))
  advance()
end

--- Sends a request to a project's server, which is started if need be.
---@param root string?
---@param method string
---@param params table
---@param callback acc.Callback
function M.request(root, method, params, callback)
  local client = M.running(root)
  local err = not root and { message = 'No `.git` or `.acc` marks a project here' }
    or not client and M.missing_server()
  if root and not client and not err then
    client = M.revive(root)
  end
  if client then
    return M.send(client, method, params, callback)
  end
  vim.schedule(function()
    callback(nil, err or { message = 'The server did not start', hint = INSTALL_HINT })
  end)
end

--- A callback that shows the user a failure, and hands a result to `on_result`.
---@param on_result? fun(result: any)
---@return acc.Callback
function M.reporting(on_result)
  return function(result, err)
    if err then
      text.notify(M.describe(err), vim.log.levels.WARN)
    elseif on_result then
      on_result(result)
    end
  end
end

--- Runs an operation that changes something, and says how it went.
---@param root string?
---@param operation string
---@param params table
function M.perform(root, operation, params)
  local function report(result)
    if result.status == 'disabled' then
      return text.notify(text.CLAIMS_OFF, vim.log.levels.WARN)
    elseif result.status == 'refused' or result.status == 'open' then
      return text.notify(M.describe(result), vim.log.levels.WARN)
    end
    for _, warning in ipairs(result.warnings or {}) do
      text.notify(warning, vim.log.levels.WARN)
    end
    text.notify(result.message)
  end
  params = next(params) and params or vim.empty_dict()
  M.request(root, 'acc/' .. operation, params, M.reporting(report))
end

--- Runs one of the server's commands, as a lens does.
---@param root string?
---@param command string
---@param arguments? any[]
---@param on_result? fun(result: any)
function M.execute(root, command, arguments, on_result)
  local params = { command = command, arguments = arguments }
  M.request(root, 'workspace/executeCommand', params, M.reporting(on_result))
end

return M
