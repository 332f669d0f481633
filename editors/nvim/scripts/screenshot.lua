-- Types inside an agent's claim in the demo, opens the board, and writes the screen to
-- ../screen.svg. It is sourced rather than run with `-l`, whose screen cannot be resized.

local COLUMNS, LINES = vim.o.columns, vim.o.lines
local FONT, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 19, 10

---@param row integer From 0.
---@param column integer From 0.
---@return string character
---@return table<string, any> attributes
local function cell(row, column)
  local found = vim.api.nvim__inspect_cell(1, row, column)
  return found[1], found[2] or {}
end

---@param what string
---@param look fun(): any
local function wait_for(what, look)
  assert(vim.wait(30000, look, 20), 'timed out waiting for ' .. what)
end

local function stage()
  vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2))))
  vim.cmd.runtime('plugin/acc.lua')
  vim.o.termguicolors, vim.o.number, vim.o.signcolumn = true, true, 'yes'
  vim.o.cmdheight, vim.o.laststatus = 0, 2
  vim.o.statusline = " %f %m%=%{%v:lua.require'acc'.statusline()%} "
  vim.diagnostic.config({ virtual_text = true })
  vim.lsp.enable('acc')
  vim.cmd.edit('src/auth/login.ts')
  wait_for('the lenses', function()
    return vim.wo.winbar ~= '' and require('acc.winbar').render():find('dependents')
  end)
  vim.cmd([[silent %substitute/Wrong password/Try again/]])
  wait_for('the diagnostic', function()
    return #vim.diagnostic.get(0) > 0
  end)
  vim.cmd('Acc status')
  wait_for('the board', function()
    return vim.bo.filetype == 'acc' and vim.fn.search('ACC107', 'nw') > 0
  end)
  vim.cmd('setlocal nocursorline | wincmd p | normal! gg')
  -- The first look at a cell resets the screen's highlights.
  cell(0, 0)
  vim.cmd('redraw!')
end

---@return string
local function as_svg()
  local normal = vim.api.nvim_get_hl(0, { name = 'Normal' })
  local backs, glyphs = {}, {} ---@type string[], string[]
  for row = 0, LINES - 1 do
    for column = 0, COLUMNS - 1 do
      local character, style = cell(row, column)
      local x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
      local fore, back = style.foreground or normal.fg, style.background or normal.bg
      if style.reverse then
        fore, back = back, fore
      end
      local rectangle = '<rect x="%d" y="%d" width="%d" height="%d" fill="#%06x"/>'
      table.insert(backs, rectangle:format(x, y, CELL_WIDTH, CELL_HEIGHT, back))
      if style.underline or style.undercurl then
        table.insert(
          backs,
          rectangle:format(x, y + CELL_HEIGHT - 2, CELL_WIDTH, 1, style.special or fore)
        )
      end
      if character:find('%S') then
        local glyph = '<text x="%d" y="%d" fill="#%06x" font-weight="%s">&#%d;</text>'
        local weight = style.bold and 'bold' or 'normal'
        table.insert(glyphs, glyph:format(x, y + FONT - 1, fore, weight, vim.fn.char2nr(character)))
      end
    end
  end
  return ([[
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="Source Code Pro" font-size="%d">
<rect width="100%%" height="100%%" rx="6" fill="#%06x"/>%s%s</svg>]]):format(
    COLUMNS * CELL_WIDTH + 2 * MARGIN,
    LINES * CELL_HEIGHT + 2 * MARGIN,
    FONT,
    normal.bg,
    table.concat(backs),
    table.concat(glyphs)
  )
end

stage()
vim.fn.writefile(vim.split(as_svg(), '\n'), '../screen.svg')
