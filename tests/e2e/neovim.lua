-- The main story, in a Neovim with no plugin. Arguments: the binary, and the agent's worktree.
local binary, worktree = arg[1], arg[2]

local function agent(...)
  local done = vim.system({ binary, "--json", ... }, { cwd = worktree }):wait()
  return vim.json.decode(done.stdout)
end

local function wait_for(what, look)
  assert(vim.wait(30000, look, 20), "timed out waiting for " .. what)
end

local function lens_says(words)
  wait_for("a lens saying " .. words, function()
    local lenses
    if vim.lsp.codelens.enable then
      -- 0.12 refreshes when the server asks, until the buffer's first edit.
      if vim.bo.modified then
        vim.lsp.codelens.enable(false)
        vim.lsp.codelens.enable(true)
        vim.wait(300)
      end
      lenses = vim.lsp.codelens.get({ bufnr = 0 })
    else
      -- 0.11 cannot be asked to refresh.
      vim.lsp.codelens.refresh({ bufnr = 0 })
      lenses = vim.lsp.codelens.get(0)
    end
    return vim.iter(lenses):any(function(item)
      return (item.lens or item).command.title:find(words, 1, true)
    end)
  end)
end

local function trespass_is_on(lines)
  wait_for("ACC102 on lines " .. vim.inspect(lines), function()
    local found = vim.tbl_map(function(diagnostic)
      return diagnostic.code == "ACC102" and diagnostic.lnum + 1
    end, vim.diagnostic.get(0))
    return vim.deep_equal(found, lines)
  end)
end

local function act(words)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      -- The story is about the file, and the symbol at the cursor has actions of the same names.
      return vim.startswith(action.title, words) and not action.title:find("#", 1, true)
    end,
  })
end

local function agent_sees_owner(name)
  wait_for("the agent to see the owner " .. tostring(name), function()
    return agent("owner", "src/auth/login.ts").result.owner == name
  end)
end

vim.cmd.edit("src/auth/login.ts")
local id = vim.lsp.start({ name = "acc", cmd = { binary }, root_dir = vim.fn.getcwd() })
if vim.lsp.codelens.enable then
  vim.lsp.codelens.enable(true)
end
lens_says("Free")

assert(agent("claim", "src/auth", "--note", "tokens").result.status == "granted", "the claim is granted")
lens_says("Claimed by ada · tokens · 30m left")

vim.cmd("normal! 3GA // 🙂 mine")
trespass_is_on({ 3 })
wait_for("the agent to see ACC102", function()
  return agent("check", "--code", "ACC102").result.summary.total == 1
end)

act("Queue for")
lens_says("you are number 1 in the queue")
assert(agent("agents").result.queue[1].worker == "Tester", "the agent sees the queue")
act("Leave the queue")
wait_for("an empty queue", function()
  return #agent("agents").result.queue == 0
end)

act("Take over")
lens_says("Claimed by you")
assert(agent("agents").notices[1].kind == "lost", "the agent is told")
agent_sees_owner("Tester")

act("Release src/auth")
agent_sees_owner(vim.NIL)
act("Claim file")
agent_sees_owner("Tester")

vim.cmd("undo")
trespass_is_on({})

vim.lsp.get_client_by_id(id):stop()
wait_for("the server to exit", function()
  return vim.lsp.get_client_by_id(id) == nil
end)
io.write("the story ran to its end\n")
