--- The board: conflicts, tasks, workers with their claims, and the queue.

local tasks = require('acc.tasks')

local M = {}

--- The cells that say what is claimed, for how long and why.
---@param claim acc.Claim
---@return acc.Chunk[]
function M.claim_cells(claim)
  local left = claim.term
  local term = claim.automatic and 'editing' or claim.mode == 'read' and 'reads, ' .. left or left
  return { { claim.scope, 'AccPath' }, { term, 'AccDim' }, { claim.note or claim.task or '' } }
end

--- A row for each side of each conflict, which leads into that side's checkout.
---@param open acc.Conflicts
---@param root string
---@return acc.Section
function M.conflicts(open, root)
  local rows, real_root = {}, vim.uv.fs_realpath(root) ---@type acc.Row[], string?
  for _, conflict in ipairs(open.conflicts) do
    for index, side in ipairs(conflict.sides) do
      local place, is_here = side.places[1] or conflict, side.checkout == real_root
      local line = place.range and place.range.start.line or 1
      local who = side.worker or is_here and 'this checkout' or side.branch or 'another checkout'
      local cells = {
        { index == 1 and conflict.code or '', 'AccConflict' },
        { who, 'AccWorker' },
        { ('%s:%d'):format(place.path, line), 'AccPath' },
        { (side.does:gsub('`', '')) },
        { index == 1 and conflict.decision and conflict.state or '', 'AccDim' },
      }
      -- For a checkout on another machine, this one stands in.
      local is_beside = not is_here and vim.fn.isabsolutepath(side.checkout or '') == 1
      local checkout = is_beside and side.checkout or nil
      table.insert(rows, {
        cells = cells,
        path = place.path,
        line = line,
        checkout = checkout,
        conflict = conflict,
      })
    end
  end
  return { title = 'Conflicts', rows = rows }
end

--- A row for each checkout whose changes are not all known.
---@param open acc.Conflicts
---@return acc.Section
function M.unexamined(open)
  local rows = {} ---@type acc.Row[]
  for _, gap in ipairs(open.unexamined) do
    local name, reason = vim.fs.basename(gap.checkout), gap.reason:gsub('`', '')
    table.insert(rows, { cells = { { name, 'AccPath' }, { reason } } })
  end
  return { title = 'Not examined', rows = rows }
end

---@param worker acc.Worker
---@param is_you boolean
---@return string
local function title_of(worker, is_you)
  local tags = is_you and { 'you' } or {}
  tags[#tags + 1] = worker.role or worker.coordinator and 'coordinator' or nil
  return #tags > 0 and ('%s (%s)'):format(worker.name, table.concat(tags, ', ')) or worker.name
end

---@param board acc.Board
---@return acc.Section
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
      table.insert(rows, { cells = cells, path = claim.path, scope = claim.scope })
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

---@param board acc.Board
---@return acc.Section
local function queue(board)
  local rows = vim.tbl_map(function(waiting)
    local name = { waiting.worker, waiting.worker == board.you and 'AccMine' or 'AccWorker' }
    local scopes = { table.concat(waiting.scopes, ', '), 'AccPath' }
    local cells = { name, scopes, { waiting.note or '' } }
    return { cells = cells, path = waiting.paths[1], scope = waiting.scopes[1] }
  end, board.queue)
  return { title = 'Queue', rows = rows }
end

---@param board acc.Board
---@param root string
---@param open acc.Conflicts
---@return acc.Section[]
function M.sections(board, root, open)
  local stale = { cells = { { 'This is the last known state. ' .. (board.stale or ''), 'AccDim' } } }
  return {
    { title = 'Stale', rows = board.stale and { stale } or {} },
    M.conflicts(open, root),
    M.unexamined(open),
    tasks.tasks(board),
    tasks.jobs(board),
    workers(board),
    queue(board),
  }
end

return M
