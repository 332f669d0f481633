--- Another checkout's change to a file, as a diff split in a tab page of its own.

local text = require('acc.text')

local M = {}

--- Turns the current window into one side.
---@param path string
---@param content? string
---@param title string
---@param close fun()
local function show_side(path, content, title, close)
  local lines = vim.split((content or ''):gsub('\r?\n$', ''), '\r?\n')
  local buf = vim.api.nvim_get_current_buf()
  local options = vim.bo[buf]
  options.buftype, options.bufhidden, options.buflisted = 'nofile', 'wipe', false
  options.swapfile, options.modeline = false, false
  vim.api.nvim_buf_set_name(buf, ('acc://diff/%d/%s'):format(buf, path))
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  options.modifiable = false
  options.filetype = vim.filetype.match({ filename = path, buf = buf }) or ''
  vim.wo[0][0].winbar = ' ' .. text.for_statusline(title) .. '%<'
  vim.keymap.set('n', 'q', close, { buffer = buf, nowait = true, desc = 'Close' })
  vim.cmd.diffthis()
end

---@param result acc.Diffs
function M.open(result)
  local diff = result.diffs[1]
  if not diff or diff.patch == '' then
    return text.notify(diff and diff.note or result.message or 'No line differs from the base')
  end
  local origin = vim.api.nvim_get_current_win()
  local function close()
    vim.cmd(vim.fn.tabpagenr('$') > 1 and 'tabclose' or 'only | enew')
    vim.fn.win_gotoid(origin)
  end
  vim.cmd.tabnew()
  show_side(result.path, diff.base, 'The base', close)
  vim.cmd('rightbelow vnew')
  local title = diff.title:gsub('`', '') .. (diff.unsaved and ' · unsaved edits not shown' or '')
  show_side(result.path, diff.text, title, close)
  if vim.fn.diff_hlID(1, 1) == 0 then
    vim.cmd('silent! normal! ]c')
  end
  if diff.note then
    text.notify(diff.note)
  end
end

return M
