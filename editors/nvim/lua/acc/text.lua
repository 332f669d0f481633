--- Turns what workers wrote into text that Neovim shows as it is.

local M = {}

M.CLAIMS_OFF = 'Claims are off here. `:Acc init` turns them on.'

--- Text with its highlight group, as in |nvim_echo()|.
---@alias acc.Chunk { [1]: string, [2]: string? }

--- One line: control characters, line separators and direction overrides become spaces.
---@param text string
---@return string
function M.plain(text)
  for _, pattern in ipairs({
    '[%z\1-\31\127]',
    '\194[\128-\159]', -- U+0080 to U+009F
    '\226\128[\168-\174]', -- U+2028 to U+202E
    '\226\129[\166-\169]', -- U+2066 to U+2069
  }) do
    text = text:gsub(pattern, ' ')
  end
  return text
end

--- For 'statusline' and 'winbar', where `%{...}` would run code.
---@param text string
---@return string
function M.for_statusline(text)
  return (M.plain(text):gsub('%%', '%%%%'))
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify('acc: ' .. M.plain(message), level, { title = 'acc' })
end

return M
