--- What `a` offers on a view's row.

local client = require('acc.client')
local tasks = require('acc.tasks')
local text = require('acc.text')

local M = {}

---@alias acc.Choice { [1]: string, [2]: fun() } A title, and what it does.

local STRATEGIES = {
  { 'sequentialize', 'Sequentialize: one side waits, and goes on top' },
  { 'reassign', "Reassign: one side's task passes to the other" },
  { 'merge', 'Merge: keep both, if git can' },
  { 'discard', 'Discard: leave one side out, under a recovery ref' },
}

---@param question string
---@param choices acc.Choice[]
local function ask(question, choices)
  vim.ui.select(choices, {
    prompt = text.plain((question:gsub('`', ''))),
    format_item = function(choice)
      return text.plain(choice[1])
    end,
  }, function(choice)
    return choice and choice[2]()
  end)
end

--- A choice that sends a request, and says how it went.
---@param title string
---@param root string
---@param operation string
---@param params table
---@return acc.Choice
local function request(title, root, operation, params)
  return {
    title,
    function()
      client.perform(root, operation, params)
    end,
  }
end

--- Lets the server offer what can be done about a row's path.
---@param row acc.Row
---@param root string
local function on_path(row, root)
  client.execute(root, 'acc-lsp.choose', { { path = './' .. (row.scope or row.path) } })
end

---@param row acc.Row
---@param root string
local function on_task(row, root)
  local id, status = row.task.id, row.task.status
  local is_own = status == 'person' or status == 'running' and row.is_yours
  local choices = {} ---@type acc.Choice[]
  ---@param title string
  ---@param to? string
  local function move(title, to)
    local params = { id = id, to = to, as_coordinator = not is_own }
    table.insert(choices, request(title, root, 'tasks_move', params))
  end
  if status == 'ready' then
    table.insert(choices, request('Take it, with its claims', root, 'tasks_next', { id = id }))
  end
  table.insert(choices, {
    'Show the brief',
    function()
      tasks.show_brief(root, id)
    end,
  })
  if status == 'running' or status == 'person' then
    move('Move on, to the next phase or to done')
  end
  if status == 'failed' or status == 'returned' or status == 'person' then
    move('Retry', 'retry')
  end
  if status ~= 'person' then
    move('Pass to a person', 'person')
  end
  move('Skip it, so that those that wait for it go ahead', 'skipped')
  local whose = status == 'running'
    and not is_own
    and (', which %s is working on'):format(row.task.worker)
  ask('Task ' .. id .. (whose or ''), choices)
end

---@param job acc.Job
---@param root string
local function on_job(job, root)
  local choices = { ---@type acc.Choice[]
    {
      'Show the log',
      function()
        tasks.show_log(root, job.worker)
      end,
    },
  }
  if tasks.is_live(job) or job.stage == 'lent' then
    table.insert(choices, request('Stop it, keeping its work', root, 'stop', { name = job.worker }))
  end
  ask(job.worker, choices)
end

--- Asks which side gives way, where there is a choice, and resolves.
---@param conflict acc.Conflict
---@param strategy string
---@param root string
local function resolve(conflict, strategy, root)
  local choices = {} ---@type acc.Choice[]
  for _, side in ipairs(conflict.sides) do
    local name = side.worker or side.branch
    if name and #side.places > 0 then
      local title = ('%s, which %s'):format(name, (side.does:gsub('`', '')))
      local params = { id = conflict.id, strategy = strategy, side = name }
      table.insert(choices, 1, request(title, root, 'resolve', params))
    end
  end
  if strategy ~= 'merge' and #choices > 1 then
    ask('Which side gives way?', choices)
  else
    client.perform(root, 'resolve', { id = conflict.id, strategy = strategy })
  end
end

---@param row acc.Row
---@param root string
local function on_conflict(row, root)
  local conflict = row.conflict --[[@as acc.Conflict]]
  local choices = {} ---@type acc.Choice[]
  for _, strategy in ipairs(STRATEGIES) do
    table.insert(choices, strategy[1] == conflict.strategy and 1 or #choices + 1, {
      strategy[2],
      function()
        resolve(conflict, strategy[1], root)
      end,
    })
  end
  if conflict.decision then
    choices = { request('Undo the decision', root, 'resolve', { id = conflict.id, undo = true }) }
  end
  table.insert(choices, {
    ('Ownership of %s…'):format(row.path),
    function()
      on_path(row, root)
    end,
  })
  ask(conflict.message, choices)
end

---@param row acc.Row
---@param root string
function M.offer(row, root)
  if row.task then
    on_task(row, root)
  elseif row.job then
    on_job(row.job, root)
  elseif row.conflict then
    on_conflict(row, root)
  else
    on_path(row, root)
  end
end

return M
