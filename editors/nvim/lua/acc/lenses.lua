--- A buffer's lenses: those about the whole file, and those on its lines.

local client = require('acc.client')
local text = require('acc.text')

local M = {}

local namespace = vim.api.nvim_create_namespace('acc.lenses')

---@class acc.Lens
---@field row integer From 0.
---@field title string
---@field group string Its highlight group.
---@field is_header boolean Whether it is about the whole file.
---@field note? string The part of the title that may be shortened.
---@field command lsp.Command

---@type table<integer, acc.Lens[]>
local by_buffer = {}

--- The kinds of lens that are about the whole file.
local HEADER = { owner = true, contract = true, dependents = true }

---@param buf integer
---@param lenses lsp.CodeLens[]
---@param ownership? acc.Ownership
function M.set(buf, lenses, ownership)
  local owned = ownership and ownership.owner and (ownership.writable and 'AccMine' or 'AccTheirs')
  ---@param lens lsp.CodeLens
  ---@return acc.Lens
  local function convert(lens)
    local command, data = lens.command, lens.data or {} --[[@as { kind: string?, note: string? }]]
    return {
      row = lens.range.start.line,
      title = text.plain(command.title),
      group = data.kind == 'owner' and owned or data.kind == 'change' and 'AccChange' or 'AccLens',
      is_header = HEADER[data.kind] == true,
      note = data.note,
      command = command,
    }
  end
  lenses = vim.tbl_filter(function(lens)
    return lens.command ~= nil
  end, lenses)
  by_buffer[buf] = #lenses > 0 and vim.tbl_map(convert, lenses) or nil
end

--- The lenses about the whole file, with its owner first.
---@param buf integer
---@return acc.Lens[]
function M.header(buf)
  return vim.tbl_filter(function(lens)
    return lens.is_header
  end, by_buffer[buf] or {})
end

--- Draws the lenses at the ends of their lines.
---@param buf integer
---@param with_header boolean
function M.draw(buf, with_header)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local rows = {} ---@type table<integer, acc.Chunk[]>
  for _, lens in ipairs(by_buffer[buf] or {}) do
    if (with_header or not lens.is_header) and lens.row < vim.api.nvim_buf_line_count(buf) then
      local gap = { rows[lens.row] and ' │ ' or ' ', 'AccLens' }
      rows[lens.row] = vim.list_extend(rows[lens.row] or {}, { gap, { lens.title, lens.group } })
    end
  end
  for row, chunks in pairs(rows) do
    vim.api.nvim_buf_set_extmark(
      buf,
      namespace,
      row,
      0,
      { virt_text = chunks, hl_mode = 'combine' }
    )
  end
end

---@param title string
---@param locations? lsp.Location[]
local function list(title, locations)
  if not locations or #locations == 0 then
    return text.notify('No other file depends on this one')
  end
  local items = vim.lsp.util.locations_to_items(locations, 'utf-16')
  vim.fn.setqflist({}, ' ', { title = 'acc: ' .. title, items = items })
  vim.cmd('botright copen')
end

--- Does what a click on a lens of the current buffer does.
---@param lens acc.Lens
function M.run(lens)
  local root, name, arguments = client.current_root(), lens.command.command, lens.command.arguments
  local present = ({
    ['acc-lsp.dependents'] = function(locations)
      list(lens.title, locations)
    end,
    ['acc-lsp.diff'] = require('acc.diff').open,
  })[name]
  if present then
    arguments = { vim.tbl_extend('force', arguments and arguments[1] or {}, { quiet = true }) }
  end
  client.execute(root, name, arguments, present)
end

--- Offers the lenses of the cursor's line and of the file.
function M.pick()
  local buf, row = vim.api.nvim_get_current_buf(), vim.fn.line('.') - 1
  local here = vim.tbl_filter(function(lens)
    return lens.row == row and not lens.is_header
  end, by_buffer[buf] or {})
  vim.list_extend(here, M.header(buf))
  if #here == 0 then
    return text.notify('This buffer has no lens')
  end
  vim.ui.select(here, {
    prompt = 'Lens:',
    format_item = function(lens)
      return lens.title
    end,
  }, function(lens)
    if lens then
      M.run(lens)
    end
  end)
end

return M
