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

--- A title from the server, without the zero-width spaces that keep other editors from reading
--- markup into it. Neovim would draw them as `<200b>`.
---@param title string
---@return string
function M.label(title)
  return (M.plain(title):gsub('\226\128\139', ''))
end

--- Rounded as in the lenses.
---@param seconds integer
---@return string
function M.duration(seconds)
  local minutes = math.ceil(seconds / 60)
  if seconds < 60 then
    return seconds .. 's'
  elseif minutes < 60 then
    return minutes .. 'm'
  elseif minutes >= 2880 then
    return math.floor(minutes / 1440) .. 'd'
  end
  return (('%dh %dm'):format(math.floor(minutes / 60), minutes % 60):gsub(' 0m$', ''))
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify('acc: ' .. M.label(message), level, { title = 'acc' })
end

return M
