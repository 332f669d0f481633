--- The board's tasks and started workers, and the views of a brief and of a log.

local view = require('acc.view')

local M = {}

local LOG_LINES = 2000

--- The highlights of tasks' statuses and of workers' stages.
local LOOKS = {
  running = 'AccChange',
  ready = 'AccMine',
  finished = 'AccMine',
  failed = 'AccConflict',
  blocked = 'AccTheirs',
  returned = 'AccTheirs',
  person = 'AccTheirs',
  interrupted = 'AccTheirs',
}

---@param job acc.Job
---@return boolean
function M.is_live(job)
  return job.stage == 'starting' or job.stage == 'running'
end

---@param job acc.Job
---@return acc.Chunk stage
---@return acc.Chunk reason
local function stage_cells(job)
  return { (job.stage:gsub('_', ' ')), LOOKS[job.stage] or 'AccDim' }, {
    ((job.reason or ''):gsub('`', '')),
  }
end

---@param task acc.Task
---@return string
local function remark(task)
  local parts = task.overdue and { 'over its time' } or {}
  parts[#parts + 1] = #task.waits_for > 0 and 'after ' .. table.concat(task.waits_for, ', ') or nil
  parts[#parts + 1] = task.reason and task.reason:gsub('`', '') or task.outcome
  return table.concat(parts, ' · ')
end

---@param board acc.Board
---@return acc.Section
function M.tasks(board)
  local progress = board.progress
  local title = ('Tasks: %d of %d done'):format(progress.done or 0, progress.total)
    .. (progress.skipped and (', %d skipped'):format(progress.skipped) or '')
  if #board.tasks == 0 and progress.total > 0 then
    return { rows = { { cells = { { title, 'AccHeading' } } } } }
  end
  local rows = vim.tbl_map(function(task)
    local is_yours = task.worker ~= nil and task.worker == board.you
    local cells = {
      { task.id },
      {
        task.status == 'person' and 'with a person' or task.status,
        LOOKS[task.status] or 'AccDim',
      },
      { task.phase, 'AccDim' },
      { task.worker or '', is_yours and 'AccMine' or 'AccWorker' },
      { remark(task) },
    }
    return { cells = cells, task = task, is_yours = is_yours }
  end, board.tasks)
  return { title = title, rows = rows }
end

---@param board acc.Board
---@return acc.Section
function M.jobs(board)
  local rows = vim.tbl_map(function(job)
    local task = { job.task ~= job.worker and job.task or '' }
    return { cells = { { job.worker, 'AccWorker' }, task, stage_cells(job) }, job = job }
  end, board.jobs)
  return { title = 'Started', rows = rows }
end

---@param root string
---@param id string
function M.show_brief(root, id)
  view.open({
    name = 'brief',
    root = root,
    operation = 'tasks_brief',
    params = { id = id },
    filetype = 'markdown',
    sections = function(answer)
      return { view.lines(answer.brief) }
    end,
  }, {})
end

---@param root string
---@param worker string
function M.show_log(root, worker)
  view.open({
    name = 'output',
    root = root,
    operation = 'logs',
    params = { name = worker, lines = LOG_LINES },
    is_growing = M.is_live,
    sections = function(log)
      local standing = { cells = { { log.worker, 'AccWorker' }, stage_cells(log) }, job = log }
      return { view.lines(log.text), { rows = { standing } } }
    end,
  }, {})
end

return M
