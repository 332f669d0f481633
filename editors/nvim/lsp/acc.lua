-- What `vim.lsp.enable('acc')` starts. There is no `filetypes`: any file can be claimed.

---@type vim.lsp.Config
return {
  cmd = { 'acc-lsp' },
  root_dir = function(buf, on_dir)
    local root = require('acc.client').root_of(buf)
    if root then
      on_dir(root)
    end
  end,
  -- The hints would repeat the lenses. `acc.attach` reports the typing.
  init_options = { inlayHints = false, reportsTyping = true },
  capabilities = { workspace = { codeLens = { refreshSupport = true } } },
  on_init = function(client)
    require('acc.attach').adopt(client)
  end,
  on_exit = function(code, signal, id)
    require('acc.crashes').on_exit(code, signal, id)
  end,
}
