--- How the answers of `conflicts`, `impact`, `context` and `log` are laid out.

local board = require('acc.board')
local view = require('acc.view')

local M = {}

---@param open acc.Conflicts
---@param root string
---@return acc.Section[]
function M.conflicts(open, root)
  if #open.conflicts + #open.unexamined == 0 then
    return { view.remark('No conflicts.') }
  end
  return { board.conflicts(open, root), board.unexamined(open) }
end

---@param impact acc.Impact
---@return acc.Section[]
function M.impact(impact)
  local dependents = vim.tbl_map(function(dependent)
    local distance = dependent.hop == 1 and 'directly' or dependent.hop .. ' imports away'
    return {
      cells = { { dependent.path, 'AccPath' }, { distance, 'AccDim' } },
      path = dependent.path,
    }
  end, impact.dependents)
  if #dependents == 0 or impact.reaches_further then
    local rest = #dependents == 0 and 'none' or 'and more, further away'
    table.insert(dependents, { cells = { { rest, 'AccDim' } } })
  end
  local tests = vim.tbl_map(function(path)
    return { cells = { { path, 'AccPath' } }, path = path }
  end, impact.affected_tests)
  local claims = vim.tbl_map(function(claim)
    return {
      cells = { { claim.worker, 'AccWorker' }, unpack(board.claim_cells(claim)) },
      path = claim.path,
      scope = claim.scope,
    }
  end, impact.workers)
  local constraints = vim.tbl_map(function(constraint)
    return {
      cells = { { constraint.source, 'AccPath' }, { constraint.text } },
      path = constraint.source,
    }
  end, impact.constraints)
  return {
    { title = 'Dependents of ' .. impact.path, rows = dependents },
    { title = 'Tests to run', rows = tests },
    { title = 'Claims reached', rows = claims },
    { title = 'Constraints', rows = constraints },
  }
end

---@param context { markdown: string }
---@return acc.Section[]
function M.context(context)
  return { view.lines(context.markdown) }
end

--- An RFC 3339 time in UTC, in the user's zone.
---@param at string
---@return string
local function local_time(at)
  local year, month, day, hour, min, sec = at:match('(%d+)-(%d+)-(%d+)T(%d+):(%d+):(%d+)')
  -- `os.time` knows only local times, so days are counted here, in years that start in March.
  year, month = year - (tonumber(month) < 3 and 1 or 0), (month + 9) % 12
  local leap_days = math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
  local days = 365 * year + leap_days + math.floor((153 * month + 2) / 5) + day - 719469
  return os.date('%b %d %H:%M:%S', ((days * 24 + hour) * 60 + min) * 60 + sec) --[[@as string]]
end

---@param log { events: acc.Event[] }
---@return acc.Section[]
function M.log(log)
  local rows = {} ---@type acc.Row[]
  for event in vim.iter(log.events):rev() do
    table.insert(rows, { cells = { { local_time(event.at), 'AccDim' }, { event.message } } })
  end
  return {
    #rows > 0 and { title = 'Log, newest first', rows = rows }
      or view.remark('Nothing has happened yet.'),
  }
end

return M
