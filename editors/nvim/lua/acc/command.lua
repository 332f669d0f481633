--- `:Acc`: its subcommands, their arguments and completion.

local client = require('acc.client')
local text = require('acc.text')

local M = {}

--- How long completion waits for the server.
local COMPLETION_MS = 1000

--- The server keeps the ledger current, so it need not look at every checkout first.
local CONFLICTS = { operation = 'conflicts', params = { cached = true } }

---@class acc.Invocation
---@field paths string[] Absolute.
---@field flags table<string, string|true|nil> By name, without the dashes.
---@field mods vim.api.keyset.cmd.mods

---@class acc.Subcommand
---@field run fun(invocation: acc.Invocation)
---@field flags? string[] One that ends in `=` takes a value, and `--note` the rest of the line.
---@field max_paths? number None if not given.
---@field paths? fun(): string[] The paths to complete; files if not given.

--- Stops the subcommand, with a message for the user.
---@param message string
local function refuse(message)
  error(message, 0)
end

---@param invocation acc.Invocation
---@return string[]
local function paths_or_file(invocation)
  return #invocation.paths > 0 and invocation.paths
    or { client.file_of(0) or refuse('This buffer has no file. Name a path.') }
end

---@param operation string
---@param params table
local function perform(operation, params)
  client.perform(client.current_root(), operation, params)
end

--- What `:Acc release` gives back unasked: the user's innermost claim over the current file.
---@return string[]?
local function own_claim()
  local ownership = vim.b.acc_ownership ---@type acc.Ownership?
  local claim = ownership
    and vim.iter(ownership.claims):rfind(function(held)
      return held.worker == ownership.you and not held.automatic
    end)
  return claim and { './' .. claim.scope }
end

--- The scopes that the user holds or waits for.
---@return string[]
local function own_scopes()
  local root, board = client.current_root(), nil ---@type string?, acc.Board?
  client.request(root, 'acc/agents', vim.empty_dict(), function(result)
    board = result or { claims = {}, queue = {} }
  end)
  vim.wait(COMPLETION_MS, function()
    return board ~= nil
  end, 5)
  if not board then
    return {}
  end
  local scopes = {} ---@type string[]
  for _, claim in ipairs(board.claims) do
    scopes[#scopes + 1] = claim.worker == board.you and claim.scope or nil
  end
  for _, waiting in ipairs(board.queue) do
    vim.list_extend(scopes, waiting.worker == board.you and waiting.scopes or {})
  end
  return vim.tbl_map(function(scope)
    return vim.fn.fnamemodify(vim.fs.joinpath(root, scope), ':.')
  end, scopes)
end

---@param invocation acc.Invocation
---@param view { name: string, operation: string, params?: table, also?: table, sections: function, filetype?: string }
local function show(invocation, view)
  local rooted = vim.tbl_extend('error', view, { root = client.current_root() })
  require('acc.view').open(rooted, invocation.mods)
end

---@type table<string, acc.Subcommand>
local SUBCOMMANDS = {
  claim = {
    max_paths = math.huge,
    flags = { '--lease=', '--note', '--queue', '--read', '--take-over', '--wait=' },
    run = function(invocation)
      local flags = invocation.flags
      perform('claim', {
        scopes = paths_or_file(invocation),
        lease = flags.lease,
        note = flags.note,
        queue = flags.queue,
        read = flags.read,
        wait = tonumber(flags.wait) or flags.wait,
        take_over = flags['take-over'],
        as_coordinator = flags['take-over'],
      })
    end,
  },
  release = {
    max_paths = math.huge,
    flags = { '--all' },
    paths = own_scopes,
    run = function(invocation)
      if invocation.flags.all then
        if #invocation.paths > 0 then
          refuse('--all takes no path')
        end
        perform('release', {})
      else
        local scopes = #invocation.paths == 0 and own_claim() or paths_or_file(invocation)
        perform('release', { scopes = scopes })
      end
    end,
  },
  status = {
    run = function(invocation)
      show(invocation, {
        name = 'status',
        operation = 'agents',
        also = CONFLICTS,
        sections = require('acc.board').sections,
      })
    end,
  },
  conflicts = {
    run = function(invocation)
      local view = { name = 'conflicts', sections = require('acc.reports').conflicts }
      show(invocation, vim.tbl_extend('error', view, CONFLICTS))
    end,
  },
  impact = {
    max_paths = 1,
    run = function(invocation)
      local params, sections =
        { path = paths_or_file(invocation)[1] }, require('acc.reports').impact
      show(
        invocation,
        { name = 'impact', operation = 'impact', params = params, sections = sections }
      )
    end,
  },
  context = {
    max_paths = 1,
    run = function(invocation)
      show(invocation, {
        name = 'context',
        operation = 'context',
        params = { path = paths_or_file(invocation)[1], markdown = true },
        sections = require('acc.reports').context,
        filetype = 'markdown',
      })
    end,
  },
  log = {
    run = function(invocation)
      local params, sections = { limit = 200 }, require('acc.reports').log
      show(invocation, { name = 'log', operation = 'log', params = params, sections = sections })
    end,
  },
  lens = {
    run = function()
      require('acc.lenses').pick()
    end,
  },
  init = {
    run = function()
      perform('init', {})
    end,
  },
}

---@return string[]
local function names()
  local all = vim.tbl_keys(SUBCOMMANDS)
  table.sort(all)
  return all
end

--- A path as typed: from the working directory, or `%` with modifiers such as `:h`.
---@param word string
---@return string
local function absolute(word)
  if word:gsub(':[phr]', '') == '%' then
    if not client.file_of(0) then
      refuse('This buffer has no file for %')
    end
    word = vim.fn.expand(word)
  end
  return vim.fs.abspath(word)
end

---@param name string
---@param words string[]
---@param mods vim.api.keyset.cmd.mods
local function dispatch(name, words, mods)
  local subcommand = SUBCOMMANDS[name]
    or refuse(('There is no `:Acc %s`. Try %s.'):format(name, table.concat(names(), ', ')))
  local invocation = { paths = {}, flags = {}, mods = mods } ---@type acc.Invocation
  local flags, rest = subcommand.flags or {}, vim.iter(words)
  for word in rest do
    local flag, equals, value = word:match('^%-%-([^=]*)(=?)(.*)$')
    if not flag then
      table.insert(invocation.paths, absolute(word))
    elseif flag == 'note' and vim.list_contains(flags, '--note') then
      local note = vim.trim(value .. ' ' .. rest:join(' '))
      invocation.flags.note = note ~= '' and note or nil
      break
    elseif vim.list_contains(flags, '--' .. flag .. '=') then
      -- The server's hints spell it as the command line does: `--wait SECS`.
      invocation.flags[flag] = equals ~= '' and value
        or rest:next()
        or refuse(('`%s` needs a value'):format(word))
    elseif vim.list_contains(flags, word) then
      invocation.flags[flag] = true
    else
      refuse(('`:Acc %s` does not take `%s`. See :help :Acc-%s.'):format(name, word, name))
    end
  end
  if #invocation.paths > (subcommand.max_paths or 0) then
    refuse(('`:Acc %s` takes %s path'):format(name, subcommand.max_paths and 'one' or 'no'))
  end
  subcommand.run(invocation)
end

---@param words string[]
---@param mods vim.api.keyset.cmd.mods
function M.run(words, mods)
  local is_done, failure = pcall(dispatch, words[1] or 'status', vim.list_slice(words, 2), mods)
  if not is_done then
    text.notify(tostring(failure), vim.log.levels.WARN)
  end
end

---@param lead string The word being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  ---@param candidates string[]
  ---@return string[]
  local function matching(candidates)
    return vim.tbl_filter(function(candidate)
      return vim.startswith(candidate, lead)
    end, candidates)
  end
  local name = line:match('Acc?%s+(%S+)%s')
  local subcommand = SUBCOMMANDS[name]
  if not name then
    return matching(names())
  elseif not subcommand or not subcommand.max_paths or line:find(' %-%-note[ =]') then
    return {}
  elseif vim.startswith(lead, '-') then
    return matching(subcommand.flags or {})
  end
  local paths = subcommand.paths and subcommand.paths() or vim.fn.getcompletion(lead, 'file')
  paths = vim.tbl_map(function(path)
    return vim.fn.escape(path, ' \\')
  end, paths)
  return subcommand.paths and matching(paths) or paths
end

return M
