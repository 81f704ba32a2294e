"""Carry out one allowed order, with the dice and with all that it provokes."""

from collections.abc import Sequence

from . import spells
from .attacks import CHARGE_BONUS, NEXT_ATTACK, blow
from .dice import Dice, beats
from .grid import NAMES, SQUARES, Square
from .legality import allowance, is_melee, spend, strike_refusal
from .orders import CASTS, MOVES, STRIKES, Order, Reason
from .position import Fighter, Position

_VERBS = {"move": "moves", "run": "runs", "step": "steps", "withdraw": "withdraws"}
_BEST_FIRST = (Reason.CRITICAL, Reason.HIT, Reason.MISSED, Reason.INTERRUPTED)
_STRENUOUS = (*STRIKES, *CASTS, "defend", "ready")


class Resolution:
    """The carrying out of one order. It changes *position*, and collects *events*."""

    def __init__(self, position: Position, dice: Dice) -> None:
        self.position = position
        self.dice = dice
        self.events: list[str] = []

    def perform(self, order: Order) -> Reason:
        position, actor = self.position, self.position.actor
        strained = actor.hp == 0 and order.kind in _STRENUOUS
        budget = position.budget
        earlier_attacks = 0 if budget.standard else actor.sheet.attacks - budget.swings
        position.budget = spend(position, order.kind)
        if order.kind in MOVES:
            reason = self._move(actor, order.kind, SQUARES[order.to])
        elif order.kind in STRIKES:
            reason = self._strike(actor, order, earlier_attacks)
        elif order.kind in CASTS:
            reason = self._cast(actor, order.spell, order.target, order.kind == "cast_defensively")
        else:
            reason = self._take_stance(actor, order)
        if strained and actor.hp == 0:
            self.events.append(f"The effort is too much for {actor.name}.")
            self._hurt(actor, 1)
        return reason

    def _take_stance(self, actor: Fighter, order: Order) -> Reason:
        if order.kind == "stand":
            self._provoke(actor)
            if not actor.active:
                return Reason.INTERRUPTED
            actor.prone = False
            self.events.append(f"{actor.name} stands up.")
        elif order.kind == "defend":
            actor.defending = True
            self.events.append(f"{actor.name} defends.")
        elif order.kind == "ready":
            actor.readied, actor.trigger = order.action, order.trigger
            action = order.action.replace("_", " ")
            self.events.append(f"{actor.name} readies: {action} when an enemy {order.trigger}.")
        elif order.kind == "delay":
            self.events.append(f"{actor.name} waits for {order.after}.")
        return Reason.DONE

    def _move(self, actor: Fighter, kind: str, end: Square) -> Reason:
        path = [end] if kind == "step" else self.position.path(end, allowance(actor, kind))
        self.events.append(f"{actor.name} {_VERBS[kind]} to {NAMES[end]}.")
        arrived = self._walk(actor, path, safe_start=kind in ("step", "withdraw"))
        return Reason.DONE if arrived else Reason.INTERRUPTED

    def _walk(self, actor: Fighter, path: Sequence[Square], *, safe_start: bool = False) -> bool:
        others = self.position.taken() - {actor.at}
        last_free = actor.at
        for index, square in enumerate(path):
            self._trigger_readied(actor, "moves")
            if index or not safe_start:
                self._provoke(actor)
            if not actor.active:
                actor.at = last_free
                return False
            actor.at = square
            if square not in others:
                last_free = square
        self._trigger_readied(actor, "moves")
        return actor.active

    def _strike(self, actor: Fighter, order: Order, earlier_attacks: int) -> Reason:
        target = self.position.named(order.target)
        assert target is not None
        melee = is_melee(self.position, actor, order.kind, target)
        if order.kind == "full_attack":
            return self._full_attack(actor, target, melee)
        if order.kind != "charge":
            return self._attack(actor, target, melee, NEXT_ATTACK * earlier_attacks)
        self.events.append(f"{actor.name} charges {target.name}.")
        actor.charged = True
        if not self._walk(actor, self.position.charge_lane(target)):
            return Reason.INTERRUPTED
        return self._attack(actor, target, True, CHARGE_BONUS)

    def _full_attack(self, actor: Fighter, target: Fighter, melee: bool) -> Reason:
        """When the target drops, the attacks that are left go to the weakest enemy in range."""
        position, kind, reasons = self.position, "attack" if melee else "shoot", []
        for number in range(actor.sheet.attacks):
            if not target.conscious:
                enemies = position.enemies(actor)
                others = [e for e in enemies if not strike_refusal(position, actor, kind, e)]
                if not others:
                    break
                target = min(others, key=lambda enemy: enemy.hp)
            reasons.append(self._attack(actor, target, melee, NEXT_ATTACK * number))
        return min(reasons, key=_BEST_FIRST.index)

    def _attack(self, attacker: Fighter, target: Fighter, melee: bool, modifier: int = 0) -> Reason:
        self._trigger_readied(attacker, "attacks")
        if not melee:
            self._provoke(attacker)
        if not attacker.active or not target.conscious:
            return Reason.INTERRUPTED
        return self._roll_attack(attacker, target, melee, modifier)

    def _roll_attack(
        self, attacker: Fighter, target: Fighter, melee: bool, modifier: int = 0, lead: str = ""
    ) -> Reason:
        attack = blow(self.position, attacker, target, melee=melee, modifier=modifier)
        reason, damage = attack.roll(self.dice)
        if reason is Reason.MISSED:
            self.events.append(f"{lead}{attacker.name} misses {target.name}.")
            return reason
        verb, critical = "hits" if melee else "shoots", ", a critical" * (reason is Reason.CRITICAL)
        self.events.append(f"{lead}{attacker.name} {verb} {target.name} for {damage}{critical}.")
        self._hurt(target, damage)
        return reason

    def _provoke(self, fighter: Fighter) -> None:
        for enemy in self.position.threats(fighter, fighter.at):
            if (
                enemy.can_react
                and fighter.conscious
                and not self.position.has_cover(enemy, fighter, melee=True)
            ):
                enemy.reacted = True
                self._roll_attack(enemy, fighter, True, lead="Opportunity: ")

    def _trigger_readied(self, fighter: Fighter, trigger: str) -> None:
        """Let those who waited for this act first. A readied action sets off no other."""
        position = self.position
        if fighter is not position.actor:
            return
        for enemy in position.enemies(fighter):
            if enemy.trigger != trigger or not enemy.active or not fighter.active:
                continue
            action = enemy.readied
            if action in spells.SPELLS:
                refused = spells.aim_refusal(position, enemy, action, fighter.name)
            else:
                refused = strike_refusal(position, enemy, action, fighter)
            if refused:
                continue
            enemy.readied = enemy.trigger = ""
            position.fighters.remove(enemy)
            position.fighters.insert(position.fighters.index(fighter), enemy)
            position.turn = position.fighters.index(fighter)
            self.events.append(f"{enemy.name} was ready.")
            if action in spells.SPELLS:
                self._cast(enemy, action, fighter.name, defensively=False)
            else:
                self._attack(enemy, fighter, action == "attack")

    def _hurt(self, fighter: Fighter, damage: int) -> None:
        was_conscious = fighter.conscious
        fighter.hp -= damage
        fighter.stable = False
        if not fighter.conscious:
            fighter.prone, fighter.defending, fighter.held = True, False, 0
            fighter.readied = fighter.trigger = ""
        if fighter.dead:
            self.events.append(f"{fighter.name} dies.")
        elif was_conscious and not fighter.conscious:
            self.events.append(f"{fighter.name} falls.")

    def _cast(self, caster: Fighter, spell: str, target: str, defensively: bool) -> Reason:
        magic, hp = spells.magic_of(caster), caster.hp
        caster.spells = {**caster.spells, spell: caster.spells[spell] - 1}
        level, title = spells.level(spell, magic), spell.replace("_", " ")
        self._trigger_readied(caster, "casts")
        if not defensively:
            self._provoke(caster)
        if not caster.active:
            return Reason.INTERRUPTED
        checks = [15 + level] * defensively + [10 + hp - caster.hp + level] * (caster.hp < hp)
        if any(self.dice.roll(20) + magic.concentration < needed for needed in checks):
            self.events.append(f"{caster.name} loses {title}.")
            return Reason.SPELL_LOST
        self.events.append(f"{caster.name} casts {title}{f' at {target}' * (spell != 'bless')}.")
        if spell == "bless":
            for fighter in spells.caught(self.position, caster, spell, caster.at):
                if fighter.side == caster.side:
                    fighter.blessed = 10 * magic.level
            return Reason.DONE
        if spell in spells.AREAS:
            return self._burn(caster, spell, spells.aim(self.position, target))
        receiver = self.position.named(target)
        assert receiver is not None
        return self._affect(caster, spell, receiver)

    def _affect(self, caster: Fighter, spell: str, target: Fighter) -> Reason:
        magic = spells.magic_of(caster)
        if spell == "hold_person":
            needed = spells.save_dc(spell, magic)
            if beats(self.dice.roll(20), target.sheet.will, needed):
                self.events.append(f"{target.name} resists.")
                return Reason.RESISTED
            target.held, target.hold_dc = magic.level, needed
            self.events.append(f"{target.name} is held.")
            return Reason.HIT
        points = spells.amount(spell, magic).roll(self.dice)
        if spell == "magic_missile":
            self.events.append(f"{target.name} takes {points}.")
            self._hurt(target, points)
            return Reason.HIT
        points = min(points, target.sheet.hp - target.hp)
        target.hp += points
        target.stable = not target.conscious
        self.events.append(f"{target.name} regains {points}.")
        return Reason.DONE

    def _burn(self, caster: Fighter, spell: str, square: Square) -> Reason:
        magic = spells.magic_of(caster)
        origin = square if spell == "fireball" else caster.at
        full = spells.amount(spell, magic).roll(self.dice)
        victims = spells.caught(self.position, caster, spell, square)
        for victim in victims:
            bonus = spells.reflex_bonus(self.position, origin, victim)
            saved = beats(self.dice.roll(20), bonus, spells.save_dc(spell, magic))
            damage = full // 2 if saved else full
            self.events.append(f"{victim.name}{' saves and' * saved} takes {damage}.")
            self._hurt(victim, damage)
        return Reason.HIT if victims else Reason.MISSED
