--- The file's lenses in the window bar, where scrolling cannot hide them.

local lenses = require('acc.lenses')
local text = require('acc.text')

local M = {}

--- The option only ever holds this, and so never text that a worker wrote.
local EXPRESSION = "%{%v:lua.require'acc.winbar'.render()%}"

--- Whether the bar is the plugin's to use. In a diff it would push one side out of line.
---@param win integer
---@return boolean
local function is_available(win)
  local own = vim.api.nvim_get_option_value('winbar', { win = win, scope = 'local' })
  return vim.g.acc_winbar ~= false
    and vim.g.acc_winbar ~= 0
    and vim.go.winbar == ''
    and (own == EXPRESSION or own == '' and vim.api.nvim_win_get_height(win) > 1)
    and not vim.wo[win].diff
    and vim.api.nvim_win_get_config(win).relative == ''
end

--- Gives the bar to each window whose file has lenses, and takes it from the others.
function M.sync()
  for _, win in ipairs(vim.api.nvim_list_wins()) do
    local is_wanted = #lenses.header(vim.api.nvim_win_get_buf(win)) > 0 and is_available(win)
    if is_wanted ~= (vim.wo[win].winbar == EXPRESSION) then
      vim.wo[win][0].winbar = is_wanted and EXPRESSION or ''
    end
  end
end

--- Whether every window on a buffer has the bar.
---@param buf integer
---@return boolean
function M.covers(buf)
  return vim.iter(vim.fn.win_findbuf(buf)):all(function(win)
    return vim.wo[win].winbar == EXPRESSION
  end)
end

--- A lens's title, with as much of its note as leaves room for the time left behind it.
---@param lens acc.Lens
---@return string
local function fitted(lens)
  -- One column is the margin, and one marks that the bar goes on.
  local excess = vim.api.nvim_strwidth(lens.title) + 2 - vim.api.nvim_win_get_width(0)
  local start, stop = lens.title:find(' · ' .. (lens.note or '') .. ' · ', 1, true)
  if excess <= 0 or not start then
    return lens.title
  end
  local note, room = lens.note, vim.api.nvim_strwidth(lens.note) - excess - 1
  while note ~= '' and vim.api.nvim_strwidth(note) > room do
    note = vim.fn.slice(note, 0, -1)
  end
  local kept = note ~= '' and ' · ' .. vim.trim(note) .. '…' or ''
  return lens.title:sub(1, start - 1) .. kept .. ' · ' .. lens.title:sub(stop + 1)
end

---@return string
function M.render()
  local parts = {} ---@type string[]
  for index, lens in ipairs(lenses.header(vim.api.nvim_get_current_buf())) do
    local format = "%%#%s#%%%d@v:lua.require'acc.winbar'.click@%s%%X"
    parts[index] = format:format(lens.group, index, text.for_statusline(fitted(lens)))
  end
  -- With `%<` last, a narrow window loses the end and keeps the owner.
  return ' ' .. table.concat(parts, '%#AccLens# │ ') .. '%<'
end

---@param index integer
function M.click(index)
  vim.api.nvim_set_current_win(vim.fn.getmousepos().winid)
  local lens = lenses.header(vim.api.nvim_get_current_buf())[index]
  if lens then
    lenses.run(lens)
  end
end

return M
