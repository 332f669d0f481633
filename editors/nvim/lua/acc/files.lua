--- Asks the server about the files on screen, and shows its answers.

local client = require('acc.client')
local lenses = require('acc.lenses')
local text = require('acc.text')
local winbar = require('acc.winbar')

local M = {}

--- The buffers with a question under way, each with whether it must be asked again afterwards.
--- One at a time keeps the answers in order.
---@type table<integer, boolean>
local asking = {}

---@param ownership? acc.Ownership
---@return string?
local function status_of(ownership)
  if not ownership or ownership.status == 'disabled' then
    return nil
  end
  local stale = ownership.stale and 'stale: ' or ''
  if not ownership.claim then
    return stale .. 'free'
  end
  local verb = ownership.claim.automatic and 'edited by ' or 'claimed by '
  return stale .. verb .. (ownership.mine and 'you' or text.plain(ownership.claim.worker))
end

---@param buf integer
---@param found lsp.CodeLens[]
---@param ownership? acc.Ownership
local function show(buf, found, ownership)
  local status = status_of(ownership)
  vim.b[buf].acc_status, vim.b[buf].acc_ownership = status, status and ownership
  lenses.set(buf, found, ownership)
  winbar.sync()
  lenses.draw(buf, not winbar.covers(buf))
  vim.cmd('redrawstatus!')
  vim.api.nvim_exec_autocmds(
    'User',
    { pattern = 'AccUpdate', modeline = false, data = { buf = buf } }
  )
end

---@param buf integer
local function ask(buf)
  local server = vim.lsp.get_clients({ name = 'acc', bufnr = buf })[1]
  if not server or asking[buf] ~= nil then
    asking[buf] = server and true or asking[buf]
    return
  end
  asking[buf] = false
  local tick = vim.b[buf].changedtick

  ---@param found? lsp.CodeLens[]
  ---@param ownership? acc.Ownership
  local function finish(found, ownership)
    local is_stale = asking[buf]
    asking[buf] = nil
    if not vim.api.nvim_buf_is_loaded(buf) or not vim.lsp.buf_is_attached(buf, server.id) then
      return is_stale and M.refresh()
    end
    -- After an edit the lines may have moved.
    local is_edited = vim.b[buf].changedtick ~= tick
    if not is_edited then
      show(buf, found or {}, ownership)
    end
    if is_stale or is_edited then
      ask(buf)
    end
  end

  local params = { textDocument = { uri = vim.uri_from_bufnr(buf) } }
  local path = vim.api.nvim_buf_get_name(buf)
  -- Neovim sends the current buffer's pending edits ahead of a request.
  vim.api.nvim_buf_call(buf, function()
    client.send(server, 'textDocument/codeLens', params, function(found)
      if not found or #found == 0 then
        finish()
        return
      end
      client.send(server, 'acc/owner', { path = path }, function(ownership)
        finish(found, ownership)
      end)
    end)
  end)
end

--- Brings the files in windows up to date. The others are asked about when they are shown.
function M.refresh()
  local shown = {} ---@type table<integer, true>
  for _, win in ipairs(vim.api.nvim_list_wins()) do
    shown[vim.api.nvim_win_get_buf(win)] = true
  end
  vim.tbl_map(ask, vim.tbl_keys(shown))
end

--- Takes away all that is shown for a buffer, which would go stale with no server.
---@param buf integer
function M.forget(buf)
  if vim.api.nvim_buf_is_valid(buf) then
    show(buf, {})
  end
end

return M
