--- Connects a running server to what the plugin draws, and keeps that current.

local files = require('acc.files')
local text = require('acc.text')
local view = require('acc.view')
local winbar = require('acc.winbar')

local M = {}

local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN, vim.log.levels.INFO }

--- `action`, run once for all the calls within a moment.
---@param action fun()
---@return fun()
local function coalesced(action)
  local is_due = false
  return function()
    if not is_due then
      is_due = true
      vim.defer_fn(function()
        is_due = false
        action()
      end, 40)
    end
  end
end

local refresh_files, refresh_views = coalesced(files.refresh), coalesced(view.refresh)

---@type table<string, lsp.Handler>
local HANDLERS = {
  ['workspace/codeLens/refresh'] = function()
    refresh_files()
    return vim.NIL
  end,
  ['acc/changed'] = function(_, params)
    refresh_files()
    refresh_views()
    local data = require('acc.client').without_nulls(params)
    vim.api.nvim_exec_autocmds('User', { pattern = 'AccChanged', modeline = false, data = data })
  end,
  ['window/showMessage'] = function(_, params)
    text.notify(params.message, LEVELS[params.type])
  end,
}

--- Takes over the drawing for a client. Calling it again changes nothing.
---@param client vim.lsp.Client
function M.adopt(client)
  client.handlers = vim.tbl_extend('keep', client.handlers, HANDLERS)
  -- Neovim's own lenses are switched on for all of a buffer's servers at once, and miss refreshes.
  -- So the plugin draws this server's, and Neovim must not draw them a second time.
  client.server_capabilities.codeLensProvider = nil
  client.server_capabilities.inlayHintProvider = nil
  refresh_files()
  refresh_views()
end

--- Neovim hands `K` and 'omnifunc' to any server that attaches, and this one attaches to every
--- file. Outside its own files it gives them back, unless another server has a use for them.
---@param buf integer
function M.give_back_defaults(buf)
  local name = vim.fs.normalize(vim.api.nvim_buf_get_name(buf))
  if vim.fs.basename(name) == 'AGENTS.md' or name:find('/.acc/', 1, true) then
    return
  end
  ---@param method vim.lsp.protocol.Method.ClientToServer
  ---@return boolean
  local function is_only_ours(method)
    return vim.iter(vim.lsp.get_clients({ bufnr = buf, method = method })):all(function(client)
      return client.name == 'acc'
    end)
  end
  local is_mapped = vim.iter(vim.api.nvim_buf_get_keymap(buf, 'n')):any(function(map)
    return map.lhs == 'K' and map.desc == 'vim.lsp.buf.hover()'
  end)
  if is_mapped and is_only_ours('textDocument/hover') then
    vim.api.nvim_buf_del_keymap(buf, 'n', 'K')
  end
  local options = vim.bo[buf]
  if options.omnifunc == 'v:lua.vim.lsp.omnifunc' and is_only_ours('textDocument/completion') then
    -- Neovim replaces no other value than the file type's.
    options.omnifunc = vim.filetype.get_option(options.filetype, 'omnifunc') --[[@as string]]
  end
end

local group = vim.api.nvim_create_augroup('acc.attach', {})

---@param events string|string[]
---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
---@param pattern? string[]
local function on(events, callback, pattern)
  vim.api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
end

---@param event vim.api.keyset.create_autocmd.callback_args
---@return boolean
local function is_ours(event)
  local client = vim.lsp.get_client_by_id(event.data.client_id)
  return client ~= nil and client.name == 'acc'
end

--- Tells the server that the version which it has just been sent did not come from the disk.
---@param event vim.api.keyset.create_autocmd.callback_args
local function report_typing(event)
  local document = event.data.params.textDocument
  local client = assert(vim.lsp.get_client_by_id(event.data.client_id))
  -- `Client:notify` would send the next change early, and so undo its debouncing.
  client.rpc.notify('acc/typed', { uri = document.uri, version = document.version })
end

on({ 'BufWinEnter', 'WinEnter' }, function()
  winbar.sync()
  refresh_files()
end)
on('OptionSet', refresh_files, { 'winbar', 'diff' })
on('LspNotify', function(event)
  local method = is_ours(event) and event.data.method
  if method == 'textDocument/didChange' then
    -- Neovim reloads a file by closing and opening it, so every change is an edit.
    report_typing(event)
    refresh_files()
  elseif method == 'textDocument/didOpen' then
    local buf = vim.uri_to_bufnr(event.data.params.textDocument.uri)
    if vim.bo[buf].modified then
      report_typing(event)
    end
  end
end)
on('LspDetach', function(event)
  if is_ours(event) then
    files.forget(event.buf)
    refresh_views()
  end
end)
on('ColorScheme', require('acc.highlights').define)
require('acc.highlights').define()

return M
