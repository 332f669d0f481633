-- The entry points. No module is loaded until one of them is used.

local group = vim.api.nvim_create_augroup('acc', {})

vim.api.nvim_create_user_command('Acc', function(command)
  require('acc.command').run(command.fargs, command.smods)
end, {
  nargs = '*',
  desc = 'Claims, workers and impact in this repository',
  complete = function(lead, line, cursor)
    return require('acc.command').complete(lead, line:sub(1, cursor))
  end,
})

vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'acc' then
      require('acc.attach').adopt(client)
      require('acc.attach').give_back_defaults(event.buf)
    end
  end,
})

vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost' }, {
  group = group,
  -- Scheduled, so that the file's type has been detected.
  callback = vim.schedule_wrap(function(event)
    if package.loaded['vim.lsp'] and vim.api.nvim_buf_is_loaded(event.buf) then
      require('acc.client').on_file(event.buf)
    end
  end),
})
