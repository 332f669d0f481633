--- Read-only buffers that show an answer of the server, and follow it as it changes.

local client = require('acc.client')
local text = require('acc.text')

local M = {}

local STOPPED = 'The server has stopped. Press r to start it.'

local namespace = vim.api.nvim_create_namespace('acc.view')

--- Times left run down with no word from the server.
local TICK_MS = 10000
--- Nor does it say when a worker prints.
local FOLLOW_MS = 500
--- A longer cell pushes its own row out of line, rather than every row off the screen.
local MAX_COLUMN = 40
local MAX_HEIGHT = 20
local KEYS = '<CR> open · a actions · q close · g? help '

---@class acc.Row
---@field cells acc.Chunk[] Lined up with those of the section's other rows.
---@field path? string What <CR> opens and `a` acts on, from the root.
---@field scope? string What `a` acts on instead, such as a symbol of that file.
---@field line? integer
---@field checkout? string The root to open it under, if not the view's.
---@field conflict? acc.Conflict
---@field task? acc.Task
---@field is_yours? boolean Whether that task's worker is the user.
---@field job? acc.Job

---@class acc.Section
---@field title? string
---@field rows acc.Row[] A section with none is left out.

---@class acc.View
---@field name string
---@field root string?
---@field operation string
---@field params? table
---@field also? { operation: string, params: table } A second request, whose result comes last.
---@field sections fun(result: any, root: string, also: any): acc.Section[]
---@field filetype? string
---@field is_growing? fun(result: any): boolean While it is, the view is reloaded and shows its end.

---@class acc.OpenView
---@field view acc.View
---@field rows acc.Row[] One for each line.
---@field asked integer How many requests were sent; only the last one's answer is drawn.
---@field fitted? { win: integer, height: integer } The window, if it is sized to its text.

---@type table<integer, acc.OpenView>
local open = {}
local timer = assert(vim.uv.new_timer())

--- A section that is one sentence.
---@param sentence string
---@return acc.Section
function M.remark(sentence)
  return { rows = { { cells = { { sentence, 'AccDim' } } } } }
end

--- A section that is a text, line by line.
---@param lines string
---@return acc.Section
function M.lines(lines)
  local rows = vim.tbl_map(function(line)
    return { cells = { { line } } }
  end, vim.split(lines, '\n', { trimempty = true }))
  return { rows = rows }
end

--- Whether keys do anything on a row.
---@param row acc.Row
---@return boolean
local function is_active(row)
  return (row.path or row.task or row.job) ~= nil
end

--- The rows of a section with their cells made plain and padded into columns.
---@param section acc.Section
---@return acc.Row[]
local function aligned(section)
  local rows, widths = vim.deepcopy(section.rows), {} ---@type acc.Row[], integer[]
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row.cells) do
      cell[1] = text.plain(cell[1])
      local width = vim.api.nvim_strwidth(cell[1])
      widths[column] = math.max(widths[column] or 0, width <= MAX_COLUMN and width or 0)
    end
  end
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row.cells) do
      local gap = (column > 1 or section.title) and (widths[column] > 0 or cell[1] ~= '')
      local padding = (' '):rep(widths[column] - vim.api.nvim_strwidth(cell[1]))
      cell[1] = (gap and '  ' or '') .. cell[1] .. padding
    end
  end
  return rows
end

--- Makes the window as tall as its text, until the user gives it another height.
---@param state acc.OpenView
local function fit(state)
  local win = state.fitted and state.fitted.win
  if
    win
    and vim.api.nvim_win_is_valid(win)
    and vim.api.nvim_win_get_height(win) == state.fitted.height
  then
    vim.api.nvim_win_set_height(
      win,
      math.min(#state.rows + 1, MAX_HEIGHT, math.floor(vim.o.lines / 2))
    )
    state.fitted.height = vim.api.nvim_win_get_height(win)
  end
end

---@param buf integer
---@param sections acc.Section[]
local function draw(buf, sections)
  local rows = {} ---@type acc.Row[]
  for _, section in ipairs(sections) do
    if #section.rows > 0 then
      rows[#rows + 1] = #rows > 0 and { cells = {} } or nil
      rows[#rows + 1] = section.title
        and { cells = { { text.plain(section.title), 'AccHeading' } } }
      vim.list_extend(rows, aligned(section))
    end
  end
  if vim.deep_equal(rows, open[buf].rows) then
    return
  end
  open[buf].rows = rows

  local lines, marks = {}, {} ---@type string[], { [1]: integer, [2]: integer, [3]: table }[]
  for index, row in ipairs(rows) do
    local line = ''
    for _, cell in ipairs(row.cells) do
      local mark = { end_col = #line + #cell[1], hl_group = cell[2], strict = false }
      marks[#marks + 1] = cell[2] and { index - 1, #line, mark }
      line = line .. cell[1]
    end
    lines[index] = line:match('^.*%S') or ''
  end
  local following = vim.tbl_filter(function(win)
    return open[buf].view.is_growing ~= nil and vim.fn.line('.', win) == vim.fn.line('$', win)
  end, vim.fn.win_findbuf(buf))
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.bo[buf].modifiable = false
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buf, namespace, unpack(mark))
  end
  if vim.iter(rows):any(is_active) then
    local hint =
      { virt_text = { { KEYS, 'AccDim' } }, virt_text_pos = 'eol_right_align', hl_mode = 'combine' }
    vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, hint)
  end
  fit(open[buf])
  for _, win in ipairs(following) do
    vim.api.nvim_win_call(win, function()
      vim.cmd('normal! Gzb')
    end)
  end
end

---@param view acc.View
---@param callback fun(sections: acc.Section[]?, err: acc.Error?, result: any)
local function load(view, callback)
  client.request(
    view.root,
    'acc/' .. view.operation,
    view.params or vim.empty_dict(),
    function(result, err)
      if result and result.status == 'disabled' then
        return callback({ M.remark(text.CLAIMS_OFF) })
      end
      if not result or not view.also then
        return callback(result and view.sections(result, view.root), err, result)
      end
      -- It may have died since it answered, and asking would start it behind the user's back.
      if not client.running(view.root) then
        return callback({ M.remark(STOPPED) })
      end
      client.request(view.root, 'acc/' .. view.also.operation, view.also.params, function(also, why)
        callback(also and view.sections(result, view.root, also), why)
      end)
    end
  )
end

---@param buf integer
local function reload(buf)
  local state = open[buf]
  state.asked = state.asked + 1
  local asked = state.asked
  local function is_latest()
    return open[buf] == state and state.asked == asked
  end
  load(state.view, function(sections, err, result)
    if result and state.view.is_growing and state.view.is_growing(result) then
      vim.defer_fn(function()
        if is_latest() and client.running(state.view.root) then
          reload(buf)
        end
      end, FOLLOW_MS)
    end
    if is_latest() then
      draw(buf, sections or {
        M.remark(client.describe(err --[[@as acc.Error]])),
      })
    end
  end)
end

--- Reloads the open views. It starts no server: one that the user stopped stays stopped.
function M.refresh()
  for buf, state in pairs(open) do
    if client.running(state.view.root) then
      reload(buf)
    else
      draw(buf, { M.remark(STOPPED) })
    end
  end
end

--- Opens a task's brief, a worker's log, or else a row's file in the window that the user came from.
---@param row acc.Row
---@param root string
local function visit(row, root)
  if row.task then
    return require('acc.tasks').show_brief(root, row.task.id)
  elseif row.job then
    return require('acc.tasks').show_log(root, row.job.worker)
  end
  local buf = vim.fn.bufadd(vim.fs.joinpath(row.checkout or root, row.path))
  local previous = vim.fn.win_getid(vim.fn.winnr('#'))
  if previous ~= 0 and vim.bo[vim.api.nvim_win_get_buf(previous)].buftype == '' then
    vim.api.nvim_set_current_win(previous)
  else
    vim.cmd('aboveleft split')
  end
  vim.bo[buf].buflisted = true
  local is_shown, why = pcall(vim.cmd.buffer, buf)
  if not is_shown then
    text.notify(tostring(why), vim.log.levels.WARN)
  elseif row.line then
    vim.fn.cursor(row.line, 1)
  end
end

---@param buf integer
local function map_keys(buf)
  ---@param action fun(row: acc.Row, root: string)
  ---@return fun()
  local function on_row(action)
    return function()
      local row = open[buf].rows[vim.fn.line('.')]
      if row and is_active(row) then
        action(row, open[buf].view.root)
      end
    end
  end
  for _, key in ipairs({
    { '<CR>', on_row(visit), 'Open this path, brief or log' },
    { 'a', on_row(require('acc.actions').offer), 'Offer what can be done here' },
    {
      'r',
      function()
        reload(buf)
      end,
      'Reload',
    },
    { 'q', '<Cmd>bwipeout<CR>', 'Close' },
    { 'g?', '<Cmd>help acc-views<CR>', 'Help' },
  }) do
    vim.keymap.set('n', key[1], key[2], { buffer = buf, nowait = true, desc = key[3] })
  end
end

---@param view acc.View
---@param mods vim.api.keyset.cmd.mods
---@return integer buf
local function create(view, mods)
  local name = 'acc://' .. view.name
  -- A restored session has an empty buffer in the place of each view.
  for _, other in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(other) == name then
      vim.api.nvim_buf_delete(other, { force = true })
    end
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, name)
  vim.bo[buf].bufhidden, vim.bo[buf].modeline, vim.bo[buf].undolevels = 'wipe', false, -1
  local split = (mods.split or '') ~= '' and mods.split or 'botright'
  vim.cmd.sbuffer({ buf, mods = { split = split, vertical = mods.vertical, tab = mods.tab } })
  local options = vim.wo[0][0]
  options.number, options.relativenumber, options.signcolumn = false, false, 'no'
  options.list, options.spell, options.cursorline = false, false, true
  options.wrap, options.linebreak = view.filetype ~= nil, true
  map_keys(buf)
  -- `:edit` empties the buffer.
  vim.api.nvim_create_autocmd('BufReadCmd', {
    buffer = buf,
    callback = function()
      open[buf].rows = {}
      vim.bo[buf].filetype = view.filetype or 'acc'
      reload(buf)
    end,
  })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buf,
    callback = function()
      open[buf] = nil
      if not next(open) then
        timer:stop()
      end
    end,
  })
  timer:start(TICK_MS, TICK_MS, vim.schedule_wrap(M.refresh))
  vim.bo[buf].filetype = view.filetype or 'acc'
  return buf
end

--- Shows a view, in the window that has one of its name or else in a new one.
---@param view acc.View
---@param mods vim.api.keyset.cmd.mods Such as `:vertical`.
function M.open(view, mods)
  load(
    view,
    client.reporting(function(sections)
      local known = vim.iter(pairs(open)):find(function(_, state)
        return state.view.name == view.name
      end)
      local buf = known or create(view, mods)
      local win = vim.fn.win_findbuf(buf)[1]
      local fitted = known and open[buf].fitted
      if not known and not mods.vertical and vim.fn.winnr('$') > 1 then
        fitted = { win = win, height = vim.api.nvim_win_get_height(win) }
        vim.wo[win][0].winfixheight = true
      end
      open[buf] = { view = view, rows = {}, asked = 0, fitted = fitted }
      vim.b[buf].acc_root = view.root
      draw(buf, sections)
      vim.api.nvim_set_current_win(win)
      if view.is_growing then
        vim.cmd('normal! G')
        reload(buf)
      end
    end)
  )
end

return M
