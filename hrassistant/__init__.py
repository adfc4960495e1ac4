from hrassistant import moves

moves.install()
