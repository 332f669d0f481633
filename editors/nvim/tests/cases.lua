-- The plugin as a user meets it: real keys and commands, the real server, and the drawn screen.

local t = require('helpers')

local cases = {}

local PLUGIN = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))

function cases.story()
  t.start(t.LOGIN)
  t.shows('Free │ src/auth │ 1 dependent', 1)
  t.equal(require('acc').statusline(), 'free')

  t.agent('claim', 'src/auth', '--note', 'tokens')
  t.shows('Claimed by ada · tokens · 30m left', 1)
  t.equal(vim.b.acc_status, 'claimed by ada')

  t.type('3GA // 🙂 mine<Esc>')
  t.wait_for('ACC102', function()
    local found = vim.diagnostic.get(0)[1]
    return found and found.code == 'ACC102' and found.lnum == 2
  end)
  vim.cmd('Acc status')
  t.shows('ACC102  ada     src/auth/login.ts:3  claimed src/auth')
  t.go_to('edits inside that claim')
  t.type('<CR>')
  t.equal({ vim.fn.expand('%:.'), vim.fn.line('.') }, { t.LOGIN, 3 })

  -- From here on, each lens is a refresh after an edit.
  t.choosing('Queue for')
  vim.lsp.buf.code_action()
  t.shows('you are number 1 in the queue', 1)
  t.shows('Queue\n  Tester  src/auth/login.ts')
  t.agent('release')
  t.shows('Claimed by you', 1)
  t.says('src/auth/login.ts')
  t.hides('Queue')

  t.agent('claim', 'src/auth', '--take-over', '--as-coordinator')
  t.shows('Claimed by ada', 1)
  t.says('ada')
  t.choosing('Claimed by ada', 'Take over')
  vim.cmd('Acc lens')
  t.shows('Claimed by you', 1)
  vim.cmd('undo')
  t.hides('Conflicts')
end

function cases.only_typing_is_blamed()
  local function as_holder(...)
    return vim.system({ 'acc-lsp', '--json', '--worker', 'holder', ... }):wait().stdout
  end
  as_holder('claim', t.LOGIN)
  t.start(t.LOGIN)
  t.shows('Claimed by holder', 1)
  local lines = vim.fn.readfile(t.LOGIN)
  for number = 1, 300 do
    table.insert(lines, '// ' .. number)
    vim.fn.writefile(lines, t.LOGIN, 'S')
    -- Each reload is overtaken by the next write.
    vim.wait(number % 5)
    vim.cmd(number % 2 == 0 and 'silent checktime' or 'silent edit')
  end
  vim.uv.fs_utime(t.LOGIN, 1000, 1000)
  vim.cmd('silent edit')
  t.wait_for('the server to attach again', function()
    return #vim.lsp.get_clients({ name = 'acc', bufnr = 0 }) == 1
  end)

  t.type('3GA // mine<Esc>')
  t.wait_for('ACC102', function()
    local found = vim.diagnostic.get(0)
    return #found == 1 and found[1].lnum == 2 and found[1].end_lnum == 2
  end)
  t.equal(select(2, as_holder('log'):gsub('"message": ?"[^"]*inside the claim of', '')), 1)

  vim.fn.writefile({ '// newer' }, t.LOGIN, 'a')
  -- With the date that the buffer knows, Neovim does not stop to ask.
  vim.uv.fs_utime(t.LOGIN, 1000, 1000)
  vim.cmd('silent write')
  t.wait_for('the holder to be told', function()
    return as_holder('agents'):find('over newer changes', 1, true)
  end)
end

function cases.ownership_stays_in_view()
  vim.fn.writefile(vim.fn.range(1, 500), 'src/auth/long.txt')
  t.agent('claim', 'src/auth')
  t.start('src/auth/long.txt')
  t.shows('Claimed by ada', 1)
  for _, keys in ipairs({ 'G', '<C-b>', 'gg' }) do
    t.type(keys)
    t.equal(t.screen(1):match('Claimed by ada'), 'Claimed by ada')
    t.equal(vim.fn.line('w0') == 1, keys == 'gg')
  end

  vim.cmd('vsplit | vertical resize 20')
  t.shows(' Claimed by ada · 3>', 1)
  t.agent('claim', 'src/auth', '--note', ('長い note '):rep(6))
  vim.cmd('vertical resize 42')
  t.shows('note… · 30m left', 1)
  t.agent('release')
  t.agent('claim', 'src/auth')
  vim.cmd('only | enew')
  t.equal(vim.wo.winbar, '')

  -- A bar of the user's own stays, and the owner moves to the first line.
  vim.o.winbar = 'my own'
  vim.cmd.edit('src/auth/long.txt')
  t.shows('my own', 1)
  t.shows('1  Claimed by ada', 2)
end

function cases.import_lenses_follow_edits()
  t.start(t.ROUTES)
  t.agent('claim', 'src/auth')
  t.shows('"../auth/login";  src/auth: claimed by ada', 2)
  t.type('ggO// one<CR><Esc>')
  t.shows('src/auth: claimed by ada', 4)
  t.type('3Gddggp')
  t.shows('src/auth: claimed by ada', 3)
  t.agent('release')
  t.hides('claimed by ada')

  vim.cmd.split(t.LOGIN)
  t.shows('1 dependent')
  t.choosing('1 dependent')
  vim.cmd('Acc lens')
  t.shows('src/api/routes.ts|2 col 1')
end

local function edit_as_ada(path, old, new)
  local text = table.concat(vim.fn.readfile('../ada/' .. path), '\n')
  vim.fn.writefile(vim.split(text:gsub(old, new), '\n'), '../ada/' .. path)
end

function cases.changes_elsewhere_open_a_diff()
  t.agent('claim', 'docs')
  t.start(t.LOGIN)
  edit_as_ada(t.LOGIN, '= 1', '= 11')
  edit_as_ada(t.LOGIN, '= 6', '= 66')
  t.shows('one = 1;  ada is changing one', 2)
  t.shows('six = 6;  ada is changing six', 7)
  t.choosing('ada is changing six')
  t.type('6G')
  vim.cmd('Acc lens')
  t.shows('six = 66;')
  t.shows('The base')
  t.equal({ vim.fn.winnr('$'), vim.wo.diff, vim.bo.filetype }, { 2, true, 'typescript' })
  t.equal({ vim.fn.line('$'), vim.bo.modifiable }, { 8, false })
  t.type('q')
  t.equal({ vim.fn.expand('%:.'), #vim.api.nvim_list_bufs() }, { t.LOGIN, 1 })
end

function cases.conflicts_lead_to_both_sides()
  t.start(t.LOGIN)
  t.shows('Free', 1)
  vim.cmd('Acc conflicts')
  t.shows('No conflicts.')
  edit_as_ada(t.LOGIN, '= 6', '= 66')
  t.type('<C-w>pggO// mine<Esc>7GA // too<Esc>:write<CR><C-w>p')
  t.shows('ACC106  this checkout  src/auth/login.ts:7  changes these lines')
  t.go_to('the same lines')
  t.type('<CR>')
  t.equal(vim.fn.getline('.'), 'export const six = 66;')
  t.shows('Someone is changing six in the main')
  t.type('<C-w>p')
  t.go_to('these lines')
  t.type('<CR>')
  t.equal(vim.fn.getline('.'), 'export const six = 6; // too')
end

--- Changes one line both here and in ada's worktree.
local function collide()
  t.start(t.LOGIN)
  t.shows('Free', 1)
  t.agent('claim', 'src/db')
  edit_as_ada(t.LOGIN, '= 6', '= 66')
  t.type('6GA // too<Esc>:write<CR>')
  t.wait_for('ACC106', function()
    return vim.iter(vim.diagnostic.get(0)):any(function(found)
      return found.code == 'ACC106'
    end)
  end)
end

function cases.conflicts_are_resolved_by_a_quick_fix()
  collide()
  local offered
  vim.ui.select = function(items, opts)
    offered = vim.tbl_map(opts.format_item, items)
  end
  vim.lsp.buf.code_action({ context = { only = { 'quickfix' } } })
  t.wait_for('the fixes', function()
    return offered
  end)
  t.equal({ #offered, offered[1]:match('^%a+') }, { 2, 'Sequentialize' })

  -- An agent's question is not put to the person.
  local id = t.agent('conflicts').conflicts[1].id
  local answer = require('acc').worker('ada').resolve({ id = id, strategy = 'ask_user' })
  t.equal({ answer.status, #offered }, { 'open', 2 })

  t.choosing('Resolve this conflict', 'Merge')
  vim.lsp.buf.code_action()
  t.says('git cannot merge')
  t.choosing('Resolve this conflict', 'Discard')
  vim.lsp.buf.code_action()
  t.says('is resolved by discard')
  t.equal(t.agent('conflicts').conflicts[1].state, 'discarded')
end

function cases.conflicts_are_resolved_from_the_board()
  collide()
  vim.cmd('Acc status')
  t.shows('ACC106')
  t.go_to('ACC106')
  t.choosing('Sequentialize', 'ada')
  t.type('a')
  t.says('`ada` follows it')
  t.shows('waiting')
  t.go_to('ACC106')
  t.choosing('Undo the decision')
  t.type('a')
  t.says('is undone')
  t.hides('waiting')
end

--- Adds three tasks, and opens the board.
local function plan()
  local tasks = {
    { id = 'schema', outcome = 'Add the orders table', scopes = { 'sql' } },
    { id = 'report', outcome = 'Sum up', scopes = { 'reports' }, depends_on = { 'schema' } },
    { id = 'manual', outcome = 'Describe orders', scopes = { 'manual' } },
  }
  t.start(t.LOGIN)
  t.agent('claim', 'src/db')
  vim.cmd('Acc status')
  t.shows('Workers')
  t.equal(t.screen():find('Tasks'), nil)
  t.equal(#require('acc').request('tasks_add', { tasks = tasks }).added, 3)
  t.shows('Tasks: 0 of 3 done')
end

--- Waits for a line with this Vim pattern, and picks one of its actions.
local function act_on(pattern, title)
  t.wait_for(pattern, function()
    return vim.fn.search(pattern, 'cw') > 0
  end)
  t.choosing(title)
  t.type('a')
end

function cases.tasks_are_taken_and_moved()
  plan()
  t.shows('report  waiting  implement  after schema')
  act_on('manual *ready', 'Take')
  t.ledger_has({ 'Tester manual', 'ada src/db' })
  act_on('manual *running *implement *Tester', 'Move on')
  t.shows('Tasks: 1 of 3 done')
  act_on('schema *ready', 'Pass to a person')
  act_on('schema *with a person', 'Retry')
  act_on('schema *ready', 'Skip')
  t.shows('1 of 3 done, 1 skipped')
  t.go_to('report  ready')
  t.type('<CR>')
  t.wait_for('the brief', function()
    return vim.bo.filetype == 'markdown' and vim.fn.search('Sum up', 'nw') > 0
  end)
end

function cases.a_started_worker_is_followed_and_stopped()
  plan()
  -- It ends by itself once the repository is gone.
  local script = [[seq 100; echo first; until [ -e "$0/go" ] || [ ! -d "$0" ]; do sleep 0.1; done
    seq 100; echo second; while [ -d "$0" ]; do sleep 0.2; done]]
  t.agent('agents', 'spawn', '--task', 'schema', '--', 'sh', '-c', script, vim.fs.abspath('..'))
  act_on([[Started\n *\zsschema *running]], 'Show the log')
  t.shows('first')
  vim.fn.writefile({}, '../go')
  t.shows('second')
  act_on('schema *running', 'Stop')
  t.says('`schema` has stopped')
  t.shows('failed  Tester stopped it')
  t.type('q')
  t.shows('report  blocked')
end

function cases.commands()
  local function hours_left()
    return math.ceil(t.agent('agents').claims[1].seconds_left / 3600)
  end
  t.start(t.LOGIN)
  t.shows('Free', 1)
  vim.cmd('Acc claim %:h --lease=2h --note new --queue %')
  t.shows('Claimed by you · new --queue % · while the editor is open', 1)
  t.equal(hours_left(), 2)
  vim.cmd('cd src | Acc claim db/a\\ b.ts')
  t.ledger_has({ 'Tester src/auth', 'Tester src/db/a b.ts' })

  for line, wanted in pairs({
    ['Acc c'] = { 'claim', 'conflicts', 'context' },
    ['vertical Acc st'] = { 'status' },
    ['Acc claim --r'] = { '--read' },
    ['Acc claim --note d'] = {},
    ['Acc impact d'] = { 'db/' },
    ['Acc release '] = { 'auth', 'db/a\\ b.ts' },
  }) do
    t.equal(vim.fn.getcompletion(line, 'cmdline'), wanted)
  end

  vim.cmd('Acc release')
  t.ledger_has({ 'Tester src/db/a b.ts' })
  vim.cmd('Acc release --all')
  t.ledger_has({})

  t.agent('claim', 'src/auth')
  for line, words in pairs({
    ['claim'] = '`src/auth` is claimed by `ada`',
    ['claim db --lease=soon'] = 'Invalid parameters',
    ['claim db --wait'] = '`--wait` needs a value',
    ['claim db --read=no'] = 'does not take `--read=no`',
    ['claim ../..'] = 'outside',
    ['release --all db'] = '--all takes no path',
    ['claim --force'] = 'does not take `--force`',
    ['impact a b'] = 'takes one path',
    ['clam'] = 'There is no `:Acc clam`',
  }) do
    vim.cmd('Acc ' .. line)
    t.says(words)
  end
  vim.cmd('Acc claim --take-over --wait 5 --lease 3h --note=mine now')
  t.shows('Claimed by you · mine now · while the editor is open', 1)
  t.equal(hours_left(), 3)
  t.ledger_has({ 'Tester src/auth/login.ts' })
  vim.cmd('enew | Acc claim')
  t.says('This buffer has no file')
end

function cases.views()
  -- With no file open, the command starts the server.
  vim.cmd('Acc')
  t.shows('Tester (you)  no claims')
  t.agent('claim', 'src/auth', '--note', 'tokens')
  t.agent('agents', 'join', 'kid', '--parent', 'ada', '--role', 'tester')
  t.agent('claim', 'src/db', '--read', '--worker', 'kid')
  t.shows('  ada             src/auth   30m left         tokens')
  t.shows('  └ kid (tester)  src/db     reads, 30m left')
  t.go_to('src/auth')
  t.choosing('Take over')
  t.type('a')
  t.ledger_has({ 'Tester src/auth', 'kid src/db' })
  t.shows('Tester (you)    src/auth')
  t.type('q')
  t.equal(vim.fn.winnr('$'), 1)

  vim.cmd('Acc impact ' .. t.LOGIN)
  t.shows('Dependents of src/auth/login.ts')
  t.shows('src/api/routes.ts  directly')
  t.go_to('routes.ts')
  t.type('<CR>')
  t.equal(vim.fn.expand('%:.'), t.ROUTES)
  vim.cmd('only | Acc context')
  t.shows('# Context of src/api/routes.ts')
  t.equal(vim.bo.filetype, 'markdown')
  t.type('q')

  vim.cmd('Acc log')
  t.shows('Log, newest first')
  t.agent('claim', 'docs')
  t.wait_for('the newest event', function()
    return vim.fn.getline(2):find('`docs`') ~= nil
  end)
  -- The test runs two hours east of UTC.
  local hour, rest = t.agent('log', '-n', '1').events[1].at:match('T(%d+)(:%d+:%d+)')
  t.equal(vim.fn.getline(2):match('%d+:%d+:%d+'), ('%02d%s'):format((hour + 2) % 24, rest))
end

function cases.views_survive_edit_and_sessions()
  t.start(t.LOGIN)
  vim.cmd('Acc')
  t.shows('Tester (you)')
  vim.cmd.edit()
  t.shows('Tester (you)')
  t.agent('claim', 'src/db')
  t.shows('ada           src/db')

  vim.cmd('mksession ../session.vim')
  t.type('q')
  vim.cmd('source ../session.vim')
  vim.cmd('Acc')
  t.shows('ada           src/db')
  t.shows('Free', 1)
  t.equal(vim.fn.winnr('$'), 2)
  vim.cmd.bdelete()
  vim.cmd('Acc')
  t.shows('ada           src/db')
end

function cases.hostile_text_stays_text()
  local name, shown = "%{execute('let g:ran=1')}\n\27[1m%#x#", "%{execute('let g:ran=1')} "
  local note = '$(x) [a](b)\r\n<b>\226\128\174\194\155'
  t.agent('claim', 'src/auth', '--worker', name, '--note', note)
  vim.o.statusline = "%{%v:lua.require'acc'.statusline()%}"
  t.start(t.LOGIN)
  t.shows('Claimed by ' .. shown .. ' [1m%#x# · $(x) [a](b)  <b>', 1)
  t.shows('claimed by ' .. shown .. ' [1m%#x#', vim.o.lines - 1)
  vim.cmd('Acc claim')
  t.says(shown)

  vim.cmd.edit(t.ROUTES)
  t.shows('src/auth: claimed by ' .. shown:sub(1, 15), 2)
  for _, view in ipairs({ 'status', 'impact ' .. t.LOGIN, 'log' }) do
    vim.cmd('Acc ' .. view)
    t.wait_for(view, function()
      return vim.bo.filetype == 'acc'
    end)
    local lines = table.concat(vim.fn.getline(1, '$'), ' ')
    assert(lines:find(shown, 1, true), lines)
    t.equal(vim.fn.strtrans(lines), lines)
    t.type('q')
  end
  t.equal(vim.g.ran, nil)

  -- A path is no Ex command, and no pattern.
  local path = 'src/%#|echo 1 $HOME [id].ts'
  t.agent('claim', path, '--worker', 'ada')
  vim.cmd('Acc status')
  t.shows(path)
  t.go_to('echo 1')
  t.type('<CR>')
  t.equal(vim.fn.expand('%:.'), path)
  t.shows('Claimed by ada', 1)
end

function cases.agents_act_under_their_own_name()
  local acc, events = require('acc'), {}
  vim.api.nvim_create_autocmd('User', {
    pattern = 'AccChanged',
    callback = function(event)
      vim.list_extend(events, event.data.events)
    end,
  })
  local agent = acc.worker('review-agent')
  t.equal(agent.owner({ path = 'src/db' }).owner, nil)
  t.equal(agent.claim({ scopes = { 'src/db' } }).status, 'granted')
  t.equal(acc.request('claim', { scopes = { 'src/db' } }).status, 'refused')
  t.ledger_has({ 'review-agent src/db' })

  vim.cmd.cd('/')
  local answer
  agent.owner({ path = 'src/db/pool.ts' }, function(result)
    answer = result
  end)
  t.wait_for('the callback', function()
    return answer ~= nil
  end)
  t.equal({ answer.owner, answer.mine }, { 'review-agent', true })
  t.equal(select(2, acc.request('agents')).message, 'No `.git` or `.acc` marks a project here')
  vim.cmd.cd('-')

  t.agent('claim', 'src/db', '--take-over', '--as-coordinator')
  t.equal(agent.agents().notices[1].kind, 'lost')
  t.wait_for('AccChanged', function()
    return vim.iter(events):any(function(event)
      return event.worker == 'ada'
    end)
  end)
  local result, err = agent.release()
  t.equal({ result, err.message }, { nil, '`review-agent` holds no claim' })
  t.equal(pcall(acc.worker, ' '), false)
end

function cases.any_file_and_no_other_buffer()
  t.agent('claim', 'NOTES')
  t.start('NOTES')
  t.shows('Claimed by ada', 1)
  t.equal(vim.bo.filetype, '')
  local foreign = 'other://' .. vim.fn.getcwd() .. '/a.ts'
  for _, name in ipairs({ foreign, '../outside.ts', '.git/COMMIT_EDITMSG' }) do
    vim.cmd.edit(name)
    local buf = vim.api.nvim_get_current_buf()
    vim.cmd('edit ' .. t.LOGIN)
    t.shows('Free', 1)
    t.equal(vim.lsp.get_clients({ bufnr = buf }), {})
  end
  t.equal(#vim.lsp.get_clients(), 1)
end

function cases.a_file_type_keeps_its_help_and_completion()
  local function defaults()
    return { vim.fn.maparg('K', 'n') ~= '', vim.bo.omnifunc }
  end
  for file, wanted in pairs({
    ['a.c'] = { false, 'ccomplete#Complete' },
    ['NOTES'] = { false, '' },
    ['AGENTS.md'] = { true, 'v:lua.vim.lsp.omnifunc' },
  }) do
    t.start(file)
    t.shows('Free', 1)
    t.equal(defaults(), wanted)
  end
end

function cases.other_servers_keep_their_lenses()
  local asked = 0
  local function other()
    local start = { line = 1, character = 0 }
    local answers = {
      initialize = { capabilities = { codeLensProvider = {}, hoverProvider = true } },
      ['textDocument/codeLens'] = {
        {
          range = { start = start, ['end'] = start },
          command = { title = 'Run it', command = 'x' },
        },
      },
    }
    return {
      request = function(method, _, callback)
        asked = asked + (method == 'textDocument/codeLens' and 1 or 0)
        vim.schedule(function()
          callback(nil, answers[method], 1)
        end)
        return true, 1
      end,
      notify = function()
        return true
      end,
      is_closing = function()
        return false
      end,
      terminate = function() end,
    }
  end
  t.start(t.LOGIN)
  vim.lsp.start({ name = 'other', cmd = other })
  t.shows('Free', 1)
  t.equal({ asked, vim.fn.maparg('K', 'n') ~= '' }, { 0, true })

  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true)
  else
    vim.lsp.codelens.refresh()
  end
  t.shows('Run it')
  t.agent('claim', 'src/auth')
  t.shows('Claimed by ada', 1)
  t.equal(select(2, t.screen():gsub('src/auth │', '')), 1)
  t.equal({ asked, t.screen():match('Run it'), t.screen():match('Free') }, { 1, 'Run it' })
end

function cases.quiet_until_turned_on()
  vim.fn.delete('.acc', 'rf')
  t.start(t.LOGIN)
  vim.cmd('Acc status')
  t.shows('Claims are off here')
  vim.cmd('wincmd p | Acc claim')
  t.says('Claims are off here')
  t.equal({ vim.wo.winbar, require('acc').statusline() }, { '', '' })
  vim.cmd('Acc init')
  t.shows('Free', 1)
  t.hides('Claims are off here')
end

local function health()
  vim.cmd('checkhealth acc')
  t.wait_for('the report', function()
    return vim.bo.filetype == 'checkhealth'
  end)
  local report = table.concat(vim.fn.getline(1, '$'), '\n')
  vim.cmd.bwipeout()
  return report
end

function cases.a_missing_server_is_named()
  vim.lsp.config('acc', { cmd = { 'no-such-acc-lsp' } })
  t.start(t.LOGIN)
  t.says('`no-such-acc-lsp` was not found. Install it')
  vim.cmd('Acc status')
  t.says('was not found')
  assert(health():find('ERROR `no%-such%-acc%-lsp` was not found'))
end

function cases.a_dead_server_leaves_nothing_stale()
  vim.lsp.config('acc', { cmd = { 'sh', '-c', 'echo $$ >../pid; exec acc-lsp' } })
  t.agent('claim', 'src/auth')
  t.start(t.LOGIN)
  vim.cmd('Acc status')
  t.shows('Claimed by ada', 1)
  t.shows('Workers')
  local failure
  require('acc').request('claim', { scopes = { 'src/auth' }, wait = 60 }, function(_, err)
    failure = err
  end)
  t.shows('Queue')
  local function crash()
    vim.uv.kill(tonumber(vim.fn.readfile('../pid')[1]), 'sigkill')
  end
  -- Twice it comes back by itself, to the file and to the board.
  for _, note in ipairs({ 'first', 'second' }) do
    crash()
    t.agent('claim', 'src/auth', '--note', note)
    t.shows('Claimed by ada · ' .. note, 1)
    t.shows('left  ' .. note)
  end
  t.equal(failure.message, 'The server has stopped')

  crash()
  t.says('crashed 3 times')
  t.hides('Claimed by ada')
  t.shows('The server has stopped')
  t.type('r')
  t.shows('Workers')
  t.shows('Claimed by ada', 1)
end

function cases.help_and_health()
  t.start(t.LOGIN)
  t.shows('Free', 1)
  local report = health()
  assert(
    report:find('OK Claims are on') and not report:find('ERROR') and not report:find('WARN'),
    report
  )

  vim.fn.mkdir('../doc')
  vim.fn.writefile(vim.fn.readfile(PLUGIN .. '/doc/acc.txt'), '../doc/acc.txt')
  vim.cmd.helptags('../doc')
  t.equal(vim.fn.readfile(PLUGIN .. '/doc/tags'), vim.fn.readfile('../doc/tags'))
  for _, name in ipairs(vim.fn.getcompletion('Acc ', 'cmdline')) do
    vim.cmd.help(':Acc-' .. name)
    t.equal(vim.fn.expand('%:t'), 'acc.txt')
  end
end

--- Starts a new Neovim whose init.lua is the block of docs/neovim.md that has these words.
local function install(words)
  local repository = vim.fs.abspath('../source')
  vim.fn.mkdir(repository .. '/editors', 'p')
  vim.fn.system({ 'cp', '-R', PLUGIN, repository .. '/editors' })
  for _, args in ipairs({ { 'init' }, { 'add', '.' }, { 'commit', '-m', 'Start' } }) do
    t.equal(vim.system({ 'git', unpack(args) }, { cwd = repository }):wait().code, 0)
  end
  local page = table.concat(vim.fn.readfile(PLUGIN .. '/../../docs/neovim.md'), '\n')
  local block = vim.iter(page:gmatch('```lua\n(.-)```')):find(function(lines)
    return lines:find(words, 1, true) ~= nil
  end)
  block = block:gsub('ACC_URL', 'file://' .. repository):gsub('/path/to/acc%-lsp', repository)
  vim.fn.writefile(vim.split(block, '\n'), '../init.lua')
  local look = [[lua vim.wait(30000, function() return vim.b.acc_status end)
    io.write(vim.b.acc_status, ' ', vim.fn.exists(':Acc'), ' ')
    vim.cmd.help('acc') io.write(vim.fn.expand('%:t'))]]
  local agree = 'lua vim.fn.confirm = function() return 1 end'
  local done = vim
    .system({
      vim.v.progpath,
      '--headless',
      '-n',
      '--cmd',
      agree,
      '-u',
      '../init.lua',
      t.LOGIN,
      '-c',
      look,
      '-c',
      'qa!',
    })
    :wait()
  assert(done.stdout == 'free 2 acc.txt', vim.inspect(done))
end

function cases.installs_from_a_clone()
  install('/path/to/acc-lsp/editors/nvim')
end

function cases.installs_with_vim_pack()
  install('vim.pack.add')
end

return cases
