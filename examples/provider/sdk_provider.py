"""A provider built on an async SDK, here OpenAI's."""

import asyncio

import openai

from warcoach import Completion, ProviderError, ProviderTimeout, ServerBlocked, ServerUnavailable


class SdkClient:
    def __init__(self, endpoint):
        self.endpoint = endpoint

    def complete(self, prompt, *, timeout):
        # Each call has its own event loop and connection, so threads and forks share nothing.
        try:
            return asyncio.run(asyncio.wait_for(self.ask(prompt), timeout))
        except TimeoutError:
            raise ProviderTimeout(f"no reply within {timeout:g} s; raise --timeout") from None
        except (
            openai.APIConnectionError,
            openai.RateLimitError,
            openai.InternalServerError,
        ) as error:
            raise ServerUnavailable(f"the server is down or busy ({error}); try later") from None
        except (openai.AuthenticationError, openai.NotFoundError) as error:
            raise ServerBlocked(f"{error}; check WARCOACH_API_KEY and --model") from None
        except openai.OpenAIError as error:
            raise ProviderError(f"{error}; run `warcoach doctor`") from None

    async def ask(self, prompt):
        url, key = self.endpoint.base_url, self.endpoint.api_key or "none"
        async with openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0) as sdk:
            reply = await sdk.chat.completions.create(
                model=self.endpoint.model,
                messages=[{"role": one.role, "content": one.content} for one in prompt.messages],
                max_completion_tokens=prompt.max_tokens + self.endpoint.thinking_tokens,
            )
        choice, usage = reply.choices[0], reply.usage
        return Completion(
            choice.message.content or "",
            truncated=choice.finish_reason == "length",
            input_tokens=usage and usage.prompt_tokens,
            output_tokens=usage and usage.completion_tokens,
        )

    def close(self):
        pass
