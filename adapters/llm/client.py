"""The client for every profile: one model on one server."""

import json
import logging
import math
import time
from typing import cast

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
from ...domain.llm.exchange import Completion, Prompt
from .address import Address
from .apis import APIS, chatml
from .apis.base import ProviderReply, dig, read_stream
from .apis.ollama import PRELOAD_ROUTE
from .failures import (
    ErrorClassifier,
    answer_in,
    check_ending,
    has_reasoning,
    is_cap_too_high,
    is_cut,
    is_too_long,
    parse,
    was_cut_by_thinking,
)
from .keys import SHARED_VARIABLE, key_variable
from .profile import Endpoint, Profile, overlay
from .request_options import RequestOptions
from .retry import RetryPolicy
from .schemas import NO_LIMITS
from .transport import Transport

log = logging.getLogger("warcoach.llm")

# Ollama unloads a model after five idle minutes.
_COLD_AFTER = 240.0
_SHORT_NAME = 4
_GUESS_EVERY = 60.0
_LONGEST_TIMEOUT = 86_400.0
_SUMMED = ("input_tokens", "output_tokens", "cost", "cache_read_tokens", "cache_write_tokens")
# What llama.cpp and mlx-lm call whatever they have loaded, when a request names no model.
_NO_NAMES = ("gpt-3.5-turbo", "gpt-3.5-turbo-0613", "default_model")


@attrs.define
class _Call:
    """One `complete`, which may take several requests. *replies* has those that were answered."""

    prompt: Prompt
    timeout: float
    deadline: float
    options: RequestOptions
    first_options: RequestOptions
    may_guess: bool
    replies: list[Completion] = attrs.field(factory=list)
    # The options rest on a guess, which is no lesson until the server stops refusing.
    is_guess: bool = False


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
        self.model, base_url = endpoint.model, endpoint.base_url
        self._meter, self._wants_thinking = meter, endpoint.thinking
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
        self._is_random = endpoint.temperature != 0
        self._options = RequestOptions.first(profile, endpoint)
        # What does not change an answer stays out of a cache key.
        bare = attrs.evolve(profile, safeguards={}, cache_mark={}, schema_limits=NO_LIMITS)
        self._key_options = RequestOptions.first(bare, endpoint)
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
        if self._profile.fixed_schema and prompt.fixed_schema:
            prompt = attrs.evolve(prompt, schema=prompt.fixed_schema)
        never_answered = self._answered_at == -math.inf
        may_guess = self._profile.guess and never_answered and now > self._guessed_at + _GUESS_EVERY
        deadline, options = now + min(timeout, _LONGEST_TIMEOUT), self._options
        call = _Call(prompt, timeout, deadline, options, options, may_guess)
        self.thought = False
        return self._retries.run(lambda: self._negotiate(call), call.deadline)

    def fingerprint(self, prompt: Prompt) -> Json:
        """All that can change the reply. What the server has refused follows from the rest."""
        profile, options = self._profile, self._key_options
        request = self._body(self._as_sent(prompt, options), options, prompt.schema is not None)
        route = self.address.url(self._api.route)
        sample = prompt.sample if self._is_random else ""
        parts = [route, request, sample, profile.headers, profile.formats, profile.thinking_tokens]
        return [*parts, options.most_room] if self._wants_thinking else parts

    @property
    def sends_schema(self) -> bool:
        return self._options.sends_schema

    def models(self, timeout: float) -> list[str] | None:
        """The names that the server lists. Many have no list."""
        try:
            data = self._send(self._api.models_route, None, timeout, time.monotonic() + timeout)
        except ProviderError:
            return None
        listed = data.get("data") or data.get("models")
        entries = listed if isinstance(listed, list) else []
        names = (dig(entry, "id") or dig(entry, "name") for entry in entries)
        return [self._classifier.quote(name) for name in names if isinstance(name, str)]

    def close(self) -> None:
        self._transport.close()

    def _negotiate(self, call: _Call) -> Completion:
        """Ask more plainly after each refusal, and with more room after each cut by thinking."""
        first = call.first_options
        while True:
            sent = self._as_sent(call.prompt, call.options)
            try:
                said = self._ask(sent, call)
            except ProviderError as error:
                if plainer := self._step_down(call, error):
                    self._change(call, plainer)
                    continue
                was_accepted = isinstance(error, ProviderTimeout) and error.billed
                was_refused = error.complaint and not is_too_long(error.complaint)
                if was_accepted and call.options is not first:
                    self._remember(call.options)
                elif was_refused and self._options is call.options:
                    self._options = first  # No step helped, so the fault lies elsewhere.
                raise
            call.is_guess = False
            if sent.schema is not None and not call.options.format_worked:
                call.options = attrs.evolve(call.options, format_worked=True)
            if call.options is not first:
                self._remember(call.options)
            check_ending(said, sent, self._classifier)
            needs_room = was_cut_by_thinking(said, sent, wants_json=call.prompt.schema is not None)
            self.thought |= needs_room or has_reasoning(said)
            if not (needs_room and (roomier := call.options.with_more_room())):
                return _total(call.replies, answer_in(said, sent), is_cut(said, sent))
            self._change(call, roomier)

    def _step_down(self, call: _Call, error: ProviderError) -> RequestOptions | None:
        said, options = error.complaint, call.options
        if not said:
            return None
        if is_too_long(said) or (options.room and is_cap_too_high(said)):
            call.is_guess = True
            return options.with_less_room()
        if self.model and len(self.model) > _SHORT_NAME:  # Its name is no complaint.
            said = said.replace(self.model.lower(), "")
        # A 500 may name a field by chance.
        may_pass = isinstance(error, ServerUnavailable)
        if named := options.after_refusal(said, call.prompt.schema):
            call.is_guess |= may_pass
            return named
        if may_pass or not call.may_guess:
            return None
        self._guessed_at, call.is_guess = time.monotonic(), True
        return options.after_guessing(call.prompt.schema)

    def _change(self, call: _Call, options: RequestOptions) -> None:
        call.options = options
        if not call.is_guess:
            self._remember(options)

    def _remember(self, options: RequestOptions) -> None:
        before, self._options = self._options, options
        if before.sends_schema and (
            not options.sends_schema or (options.refused_schemas and not before.refused_schemas)
        ):
            log.warning(
                "%s refuses a schema, so replies are checked only afterwards. "
                "Run `warcoach doctor` to see how many are usable.",
                self.address.base,
            )

    def _as_sent(self, prompt: Prompt, options: RequestOptions) -> Prompt:
        """With the schema, the cap, the roles and the opening that go to the server."""
        thinks = self._wants_thinking and self._api.prefills
        return attrs.evolve(
            prompt if options.system_role else chatml.without_system_role(prompt),
            schema=options.schema_to_send(prompt.schema),
            max_tokens=prompt.max_tokens + options.room,
            opening=chatml.THINK if thinks else chatml.opening(prompt),
        )

    def _body(self, sent: Prompt, options: RequestOptions, wants_json: bool) -> JsonObject:
        named = {} if self.model is None else {"model": self.model}
        written = chatml.marked(self._api.write(sent), sent, options.cache_mark)
        fields = options.fields(sent.max_tokens, wants_json, sent.schema)
        return overlay(overlay({**named, **written}, fields), self._profile.extra)

    def _ask(self, sent: Prompt, call: _Call) -> ProviderReply:
        """One request. It is charged before it is judged, since a useless reply is billed too."""
        body = _encode(self._body(sent, call.options, call.prompt.schema is not None))

        def request() -> Completion:
            cold = time.monotonic() > self._answered_at + _COLD_AFTER
            linger = self._profile.warm_up if cold else 0.0
            data = self._send(self._api.route, body, call.timeout, call.deadline, linger)
            if (said := self._api.read(data)) is None:
                raise ServerBlocked(
                    f"{self.address.base} sent JSON with no reply in it; check that --llm names "
                    "this kind of server, and that --base-url is its API",
                    billed=False,
                )
            self._answered_at = time.monotonic()
            return attrs.evolve(said, model=self._model_in(data))

        said = cast(ProviderReply, self._meter.charge(sent, request, call.deadline))
        call.replies.append(said)
        if self._api.prefills and said.text.strip():
            return attrs.evolve(said, text=chatml.with_opening(sent, said.text))
        return said

    def _model_in(self, data: JsonObject) -> str | None:
        """The model that the server says has answered, if that tells one from another."""
        name = data.get("model")
        if self._profile.is_router or (name in _NO_NAMES and not self.model):
            return None
        return self._classifier.quote(name) if name and isinstance(name, str) else None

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
        data = parse(response.body)
        if data is None:
            data = read_stream(response.body, self._api)
        self._classifier.check(response, data)
        return dict(data)


def _total(replies: list[Completion], text: str, truncated: bool) -> Completion:
    """The answer, with the tokens and the cost of every reply that it took."""
    sums: dict[str, Json] = {}
    for name in _SUMMED:
        known = [value for reply in replies if (value := getattr(reply, name)) is not None]
        sums[name] = sum(known) if known else None
    return Completion(text, truncated, model=replies[-1].model, **sums)


def _encode(body: JsonObject) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def _headers(profile: Profile, key: str | None) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": "warcoach", **profile.headers}
    if key:
        bearer = profile.key_header.lower() == "authorization"
        headers[profile.key_header] = f"Bearer {key}" if bearer else key
    return headers
