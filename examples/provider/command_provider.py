"""A provider for any program that reads a prompt on standard input and prints the reply."""

import os
import shlex
import subprocess

from warcoach import Completion, ProviderError, ProviderTimeout, SetupError


class CommandClient:
    def __init__(self, endpoint):
        if not endpoint.model:
            raise SetupError('command needs --model, the program to run, as in "python reply.py".')
        # Windows takes a command as one line, in which a backslash is part of a path.
        self.command = endpoint.model if os.name == "nt" else shlex.split(endpoint.model)

    def complete(self, prompt, *, timeout):
        text = "\n\n".join(f"{one.role}: {one.content}" for one in prompt.messages)
        sent = text.encode(errors="replace")
        try:
            done = subprocess.run(self.command, input=sent, capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise ProviderTimeout(f"no reply within {timeout:g} s; raise --timeout") from None
        except OSError as error:
            raise ProviderError(f"the program did not start ({error}); check --model") from None
        if done.returncode:
            raise ProviderError(f"the program exited with {done.returncode}; run it by hand")
        return Completion(done.stdout.decode(errors="replace"))

    def close(self):
        pass
