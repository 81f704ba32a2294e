"""The client for every profile: one model on one server."""

import json
import logging
import math
import time

import attrs
import httpx

from ...application.budget import Meter
from ...domain.errors import (
    ProviderError,
    ProviderTimeout,
    ServerBlocked,
    ServerUnavailable,
    SetupError,
)
from ...domain.frozen import Json, JsonObject
from ...domain.model.exchange import Completion, Prompt
from .address import Address
from .answers import ReasoningOnlyError, completion_of, has_reasoning
from .apis import APIS
from .apis.base import dig
from .apis.ollama import PRELOAD_ROUTE
from .endpoint import Endpoint
from .failures import ErrorClassifier, is_too_long, parse
from .keys import SHARED_VARIABLE, key_variable
from .profile import Profile, overlay
from .request_options import RequestOptions, nested
from .retry import RetryPolicy
from .transport import Transport

log = logging.getLogger("warcoach.llm")

# Ollama unloads a model after five idle minutes.
_COLD_AFTER = 240.0
_GUESS_EVERY = 60.0
_LONGEST_TIMEOUT = 86_400.0


@attrs.define
class _Call:
    prompt: Prompt
    timeout: float
    deadline: float
    request_options: RequestOptions
    may_guess: bool = False
    stepped: bool = False


class HttpClient:
    """Learns how its server wants to be asked. The public attributes are for `doctor`."""

    def __init__(
        self,
        profile: Profile,
        endpoint: Endpoint,
        meter: Meter,
        transport: httpx.BaseTransport | None,
    ) -> None:
        self._profile = profile
        self._api = APIS[profile.api]
        self.model = endpoint.model or profile.model
        self.meter = meter
        base_url = endpoint.base_url or profile.base_url
        if base_url is None:
            host = "https://HOST" if profile.key_origins else "http://127.0.0.1:1234"
            raise SetupError(f"{endpoint.name} needs --base-url, as in {host}{profile.root}.")
        if profile.needs_model and self.model is None:
            raise SetupError(f"{endpoint.name} needs --model, the model's name on that server.")
        self.address = Address.parse(base_url, profile.root, self._api.route)
        variable = key_variable(profile, base_url)
        if variable != SHARED_VARIABLE and not (endpoint.api_key or endpoint.offline):
            raise SetupError(f"{endpoint.name} needs a key: set {variable}.")
        self._classifier = ErrorClassifier(
            where=self.address.base,
            start_hint=profile.start_hint,
            model=self.model,
            key_variable=variable,
            key=endpoint.api_key,
        )
        heat = profile.temperature if endpoint.temperature is None else endpoint.temperature
        switches = {} if heat is None else nested(self._api.temperature_field, float(heat))
        self._is_random = heat != 0
        self._request_options = self._first_options = RequestOptions.first(profile, switches)
        self.thought = self.has_responded = False
        self._answered_at = self._guessed_at = -math.inf
        self._transport = Transport(
            self.address, _headers(profile, endpoint.api_key), self._classifier.translate, transport
        )
        self._retries = RetryPolicy(self._transport.pause)
        if profile.preload and not endpoint.offline:
            load = {**profile.extra, "model": self.model, "stream": False}
            self._transport.send_and_forget(PRELOAD_ROUTE, _encode(load), profile.warm_up or 300)

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        now = time.monotonic()
        call = _Call(prompt, timeout, now + min(timeout, _LONGEST_TIMEOUT), self._request_options)
        never_answered = self._answered_at == -math.inf
        call.may_guess = (
            self._profile.guess and never_answered and now > self._guessed_at + _GUESS_EVERY
        )
        return self._retries.run(lambda: self._negotiate(call), call.deadline)

    def fingerprint(self, prompt: Prompt) -> Json:
        """All that can change the reply. What the server has refused follows from the rest."""
        request = self._body(prompt, self._first_options)
        route = self.address.url(self._api.route)
        sample = prompt.sample if self._is_random else ""
        profile = self._profile
        return [route, request, sample, profile.headers, profile.formats, profile.thinking_tokens]

    @property
    def sends_schema(self) -> bool:
        return self._request_options.sends_schema

    def models(self, timeout: float) -> list[str]:
        """The names that the server lists."""
        data = self._send(self._api.models_route, None, timeout, time.monotonic() + timeout)
        listed = data.get("data") or data.get("models")
        entries = listed if isinstance(listed, list) else []
        names = (dig(entry, "id") or dig(entry, "name") for entry in entries)
        return [self._classifier.quote(name) for name in names if isinstance(name, str)]

    def close(self) -> None:
        self._transport.close()

    def _negotiate(self, call: _Call) -> Completion:
        """Ask, more plainly each time that a field is refused. Keep only a manner that worked."""
        while True:
            try:
                completion = self._charge(call)
            except ProviderError as error:
                plainer = self._step_down(call, error)
                if plainer is None:
                    raise
                call.request_options = plainer
                call.stepped = True
            else:
                if call.stepped:
                    self._remember(call.request_options)
                return completion

    def _step_down(self, call: _Call, error: ProviderError) -> RequestOptions | None:
        if isinstance(error, ReasoningOnlyError):
            return call.request_options.roomier()
        invalid, said = not isinstance(error, ServerUnavailable), error.complaint
        if not said or is_too_long(said):
            return None
        if self.model and "think" in self.model.lower():  # Its name is no complaint.
            said = said.replace(self.model.lower(), "")
        if named := call.request_options.after_refusal(said, call.prompt):
            return named
        if not (invalid and call.may_guess):
            return None
        self._guessed_at = time.monotonic()
        return call.request_options.after_guessing(call.prompt)

    def _remember(self, request_options: RequestOptions) -> None:
        if self._request_options.sends_schema and not request_options.sends_schema:
            log.warning(
                "%s refuses a schema, so replies are checked only afterwards. "
                "Run `warcoach doctor` to see how many are usable.",
                self.address.base,
            )
        self._request_options = request_options

    def _charge(self, call: _Call) -> Completion:
        prompt = call.prompt
        if call.request_options.room:
            prompt = attrs.evolve(prompt, max_tokens=prompt.max_tokens + call.request_options.room)
        return self.meter.charge(prompt, lambda: self._ask(prompt, call), call.deadline)

    def _ask(self, prompt: Prompt, call: _Call) -> Completion:
        body = _encode(self._body(prompt, call.request_options))
        self.thought = False
        cold = time.monotonic() > self._answered_at + _COLD_AFTER
        linger = self._profile.warm_up if cold else 0.0
        data = self._send(self._api.route, body, call.timeout, call.deadline, linger)
        said = self._api.read(data)
        if said is None:
            raise ServerBlocked(
                f"{self.address.base} sent JSON with no reply in it; check that --llm names this "
                "kind of server, and that --base-url is its API",
                billed=False,
            )
        self._answered_at = time.monotonic()
        self.thought = has_reasoning(said)
        return completion_of(said, prompt, self._classifier, prefilled=self._api.prefills)

    def _body(self, prompt: Prompt, request_options: RequestOptions) -> JsonObject:
        named = {} if self.model is None else {"model": self.model}
        body = overlay({**named, **self._api.write(prompt)}, request_options.fields(prompt))
        return overlay(body, self._profile.extra)

    def _send(
        self, route: str, body: bytes | None, timeout: float, deadline: float, linger: float = 0
    ) -> JsonObject:
        try:
            response = self._transport.send(route, body, deadline, linger)
        except ProviderTimeout as error:
            loading = " (its model may still be loading)" if self._transport.is_lingering else ""
            error.args = (
                f"no reply from {self.address.base} within {timeout:.3g} s{loading}; "
                "raise --timeout, or use a smaller model",
            )
            raise
        self.has_responded = True
        data: JsonObject = parse(response.body)
        self._classifier.check(response, data)
        return data


def _encode(body: JsonObject) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def _headers(profile: Profile, key: str | None) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": "warcoach", **profile.headers}
    if key:
        bearer = profile.key_header.lower() == "authorization"
        headers[profile.key_header] = f"Bearer {key}" if bearer else key
    return headers
