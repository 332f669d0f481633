--- The board: conflicts, workers with their claims, and the queue.

local text = require('acc.text')

local M = {}

---@class acc.Conflict
---@field path string From the root.
---@field line integer
---@field message string

--- A project's open conflicts: its ACC102 diagnostics, each changed file of a worker once.
---@param root string
---@return acc.Conflict[]
local function conflicts_in(root)
  local found = {} ---@type table<any, acc.Conflict>
  for _, diagnostic in ipairs(vim.diagnostic.get()) do
    if diagnostic.source == 'acc' and diagnostic.code == 'ACC102' then
      local path = vim.fs.relpath(root, vim.api.nvim_buf_get_name(diagnostic.bufnr))
      local id, line = diagnostic.user_data.lsp.data.id, diagnostic.lnum + 1
      if path and (not found[id] or line < found[id].line) then
        found[id] = { path = path, line = line, message = diagnostic.message }
      end
    end
  end
  local conflicts = vim.tbl_values(found)
  table.sort(conflicts, function(a, b)
    return a.path .. '\0' .. a.message < b.path .. '\0' .. b.message
  end)
  return conflicts
end

--- The cells that say what is claimed, for how long and why.
---@param claim acc.Claim
---@return acc.Chunk[]
function M.claim_cells(claim)
  local left = text.duration(claim.seconds_left) .. ' left'
  local term = claim.automatic and 'editing' or claim.mode == 'read' and 'reads, ' .. left or left
  return { { claim.scope, 'AccPath' }, { term, 'AccDim' }, { claim.note or claim.task or '' } }
end

---@alias acc.BoardSection fun(board: acc.Board, root: string): acc.Section

---@type acc.BoardSection
local function conflicts(_, root)
  local rows = vim.tbl_map(function(conflict)
    local place = { ('%s:%d'):format(conflict.path, conflict.line), 'AccConflict' }
    return { cells = { place, { conflict.message } }, path = conflict.path, line = conflict.line }
  end, conflicts_in(root))
  return { title = 'Conflicts', rows = rows }
end

---@param worker acc.Worker
---@param is_you boolean
---@return string
local function title_of(worker, is_you)
  local tags = is_you and { 'you' } or {}
  tags[#tags + 1] = worker.role or worker.coordinator and 'coordinator' or nil
  return #tags > 0 and ('%s (%s)'):format(worker.name, table.concat(tags, ', ')) or worker.name
end

---@type acc.BoardSection
local function workers(board)
  local rows = {} ---@type acc.Row[]
  local claims, children = {}, {} ---@type table<string, acc.Claim[]>, table<string, acc.Worker[]>
  for _, worker in ipairs(board.workers) do
    claims[worker.name], children[worker.name] = {}, {}
  end
  for _, claim in ipairs(board.claims) do
    table.insert(claims[claim.worker] or {}, claim)
  end
  local tops = {} ---@type acc.Worker[]
  for _, worker in ipairs(board.workers) do
    table.insert(children[worker.parent] or tops, worker)
  end

  ---@param worker acc.Worker
  ---@param depth integer
  local function add(worker, depth)
    local is_you = worker.name == board.you
    local branch = depth > 0 and ('  '):rep(depth - 1) .. '└ ' or ''
    local name = { branch .. title_of(worker, is_you), is_you and 'AccMine' or 'AccWorker' }
    for index, claim in ipairs(claims[worker.name]) do
      local cells = { index == 1 and name or { '' }, unpack(M.claim_cells(claim)) }
      table.insert(rows, { cells = cells, path = claim.scope })
    end
    if #claims[worker.name] == 0 then
      table.insert(rows, { cells = { name, { 'no claims', 'AccDim' } } })
    end
    for _, child in ipairs(children[worker.name]) do
      add(child, depth + 1)
    end
  end
  for _, worker in ipairs(tops) do
    add(worker, 0)
  end
  return { title = 'Workers', rows = rows }
end

---@type acc.BoardSection
local function queue(board)
  local rows = vim.tbl_map(function(waiting)
    local name = { waiting.worker, waiting.worker == board.you and 'AccMine' or 'AccWorker' }
    local scopes = { table.concat(waiting.scopes, ', '), 'AccPath' }
    return { cells = { name, scopes, { waiting.note or '' } }, path = waiting.scopes[1] }
  end, board.queue)
  return { title = 'Queue', rows = rows }
end

--- From top to bottom.
---@type acc.BoardSection[]
local SECTIONS = { conflicts, workers, queue }

---@param board acc.Board
---@param root string
---@return acc.Section[]
function M.sections(board, root)
  return vim.tbl_map(function(section)
    return section(board, root)
  end, SECTIONS)
end

return M
