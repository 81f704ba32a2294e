// Runs inside the engine's simulation, once a match, and defines warcoach(match, name, ...args).
// The engine's own state holds every secret of the opponent. Only look() and site() feed the bot,
// and they tell what a person at the screen is told. Only reseed() changes the game.
function ({ match, player, catalog })
{
	const part = (id, iid) => Engine.QueryInterface(id, iid);
	const system = iid => part(SYSTEM_ENTITY, iid);
	const ranges = system(IID_RangeManager);
	const templates = system(IID_TemplateManager);
	const opponent = 3 - player;
	const round = value => Math.round(value * 10) / 10;
	const sum = values => values.reduce((total, value) => total + value, 0);
	const researchCode = new Map(Object.entries(catalog.research).flatMap(
		([code, names]) => names.map(name => [name, code])));
	const codeOfResearch = name => researchCode.get(name.replace(/^(phase_[a-z]+)_.*/, "$1"));

	const kinds = new Map();
	function kindOf(name)
	{
		if (!kinds.has(name))
		{
			const template = templates.GetTemplate(name.split("|").pop());
			const classes = template.Identity ? GetIdentityClasses(template.Identity) : [];
			const building = classes.includes("Structure");
			const shape = template.Obstruction?.Static;
			const code = Object.keys(catalog.classes).find(
				one => MatchesClassList(classes, catalog.classes[one]));
			kinds.set(name, code && {
				"code": code,
				"building": building,
				"radius": shape ? Math.max(+shape["@width"], +shape["@depth"]) / 2 : 1,
				"sight": +(template.Vision?.Range ?? 0),
				"worth": sum(Object.values(template.Cost?.Resources ?? {}).map(Number)),
				"vital": classes.includes("ConquestCritical")
			});
		}
		return kinds.get(name);
	}

	function placeOf(id)
	{
		const holder = part(id, IID_Garrisonable)?.HolderID();
		const position = part(holder || id, IID_Position);
		if (!position?.IsInWorld())
			return undefined;
		const { x, y } = position.GetPosition2D();
		return [round(x), round(y)];
	}

	// In the fog the engine shows a mirage: a copy of a building or a resource, as last seen.
	function describe(id)
	{
		const kind = kindOf(templates.GetCurrentTemplateName(id));
		const at = kind && placeOf(id);
		const health = QueryMiragedInterface(id, IID_Health);
		if (!at || !health?.GetHitpoints())
			return undefined;
		return Object.assign({
			"id": id,
			"at": at,
			"health": Math.ceil(100 * health.GetHitpoints() / health.GetMaxHitpoints()) / 100,
			"finished": !QueryMiragedInterface(id, IID_Foundation),
			"in_fog": !!part(id, IID_Mirage)
		}, kind);
	}

	function taskOf(id, unit)
	{
		if (part(id, IID_Garrisonable)?.HolderID())
			return { "task": "shelter" };
		const orders = unit.GetOrders();
		const job = orders.find(order => order.type == "Gather" || order.type == "GatherNearPosition");
		if (!orders.length)
			return { "task": "idle" };
		const { type, data } = orders[0];
		if (type == "Repair")
			return { "task": "build", "target": data.target };
		if (job)
			return { "task": job.data.type?.generic ?? "walk", "target": job.data.target };
		const task = { "Attack": "fight", "WalkAndFight": "march", "Garrison": "shelter" }[type];
		return { "task": task ?? "walk", "target": data?.target };
	}

	function describeOurs(id)
	{
		const thing = !part(id, IID_Mirage) && describe(id);
		if (!thing)
			return undefined;
		const unit = part(id, IID_UnitAI);
		if (unit)
			return Object.assign(thing, taskOf(id, unit));
		thing.queue = (part(id, IID_ProductionQueue)?.GetQueue() ?? []).flatMap(item =>
			item.unitTemplate ?
				Array(item.count).fill(kindOf(item.unitTemplate).code) :
				[codeOfResearch(item.technologyTemplate) ?? "research"]);
		return thing;
	}

	function describeSupply(id)
	{
		const supply = QueryMiragedInterface(id, IID_ResourceSupply);
		const at = supply && placeOf(id);
		if (!at)
			return undefined;
		const { generic, specific } = supply.GetType();
		// An abandoned field falls to nature, and never runs out.
		if (specific == "fish" || part(id, IID_Attack) || !Number.isFinite(supply.GetCurrentAmount()))
			return undefined;
		const ours = system(IID_TerritoryManager).GetOwner(...at) == player;
		return [id, generic, specific == "meat", at, Math.ceil(supply.GetCurrentAmount()), ours];
	}

	// What our finished things can make now, whatever it costs. The first template of a code wins.
	function offersOf(ours)
	{
		const science = QueryPlayerIDInterface(player, IID_TechnologyManager);
		const offers = {};
		const offer = (code, template, maker, cost) => {
			if (!offers[code])
				offers[code] = { "template": template, "cost": cost(), "makers": [] };
			if (offers[code].template == template)
				offers[code].makers.push(maker);
		};
		const priceOf = name => () => {
			const template = templates.GetTemplate(name);
			return Object.fromEntries(Object.entries(template.Cost.Resources).map(([resource, amount]) => [
				resource,
				Math.ceil(ApplyValueModificationsToTemplate("Cost/Resources/" + resource, +amount, player, template))
			]));
		};
		const makers = new Map(ours.filter(thing => thing.finished).reverse().map(thing => [thing.code, thing.id]));
		for (const code of catalog.makers.filter(one => makers.has(one)))
		{
			const id = makers.get(code);
			for (const name of (part(id, IID_Trainer) ?? part(id, IID_Builder))?.GetEntitiesList() ?? [])
			{
				const kind = kindOf(name);
				if (kind && (kind.building ? name.endsWith("/" + catalog.buildings[kind.code]) :
					catalog.units.includes(kind.code)) && science.CanProduce(name))
					offer(kind.code, name, code, priceOf(name));
			}
			for (const name of part(id, IID_Researcher)?.GetTechnologiesList() ?? [])
				if (typeof name == "string" && codeOfResearch(name) && science.CanResearch(name))
					offer(codeOfResearch(name), name, code, () => TechnologyTemplates.Get(name).cost ?? {});
		}
		for (const one of Object.values(offers))
			one.radius = one.template.includes("/") ? kindOf(one.template).radius : 0;
		return offers;
	}

	const shown = owner => ranges.GetEntitiesByPlayer(owner).filter(
		id => ranges.GetLosVisibility(id, player) != "hidden");

	const functions = {
		look()
		{
			const us = QueryPlayerIDInterface(player);
			const science = QueryPlayerIDInterface(player, IID_TechnologyManager);
			const ours = ranges.GetEntitiesByPlayer(player).map(describeOurs).filter(Boolean);
			return {
				"seconds": system(IID_Timer).GetTime() / 1000,
				"state": us.GetState(),
				"size": system(IID_Terrain).GetMapSize(),
				"stock": Object.fromEntries(Object.entries(us.GetResourceCounts()).map(
					([resource, amount]) => [resource, Math.floor(amount)])),
				"population": us.GetPopulationCount(),
				"housing": us.GetPopulationLimit(),
				"researched": [...researchCode].filter(([name]) => science.IsTechnologyResearched(name)).map(
					([, code]) => code),
				"ours": ours,
				"theirs": shown(opponent).map(describe).filter(Boolean),
				"supplies": shown(0).map(describeSupply).filter(Boolean),
				"offers": offersOf(ours)
			};
		},

		// The first place where the building's preview would show green.
		site(template, places)
		{
			const preview = Engine.AddLocalEntity("preview|" + template);
			const position = part(preview, IID_Position);
			position.SetYRotation(0);
			part(preview, IID_Ownership).SetOwner(player);
			const found = places.find(([x, z]) => {
				position.JumpTo(x, z);
				return part(preview, IID_BuildRestrictions).CheckPlacement().success;
			});
			Engine.DestroyEntity(preview);
			return found ?? null;
		},

		// Both sides with no fog, ours first: for the hash, the score and spectators.
		truth()
		{
			return [player, opponent].map(owner => ({
				"stock": QueryPlayerIDInterface(owner).GetResourceCounts(),
				"population": QueryPlayerIDInterface(owner).GetPopulationCount(),
				"things": ranges.GetEntitiesByPlayer(owner).filter(id => !part(id, IID_Mirage)).map(describe).filter(
					Boolean).map(thing => Object.assign(thing, {
					"in_fog": ranges.GetLosVisibility(thing.id, 3 - owner) != "visible"
				}))
			}));
		},

		ground(cell)
		{
			const terrain = system(IID_Terrain);
			const size = terrain.GetMapSize();
			const middles = Array.from({ "length": Math.ceil(size / cell) }, (_, i) => (i + 0.5) * cell);
			const rows = middles.map(z => middles.map(x => {
				const height = terrain.GetGroundLevel(x, z);
				const rise = Math.max(...[[-2, 0], [2, 0], [0, -2], [0, 2]].map(
					([dx, dz]) => Math.abs(terrain.GetGroundLevel(x + dx, z + dz) - height)));
				const outside = Math.hypot(x - size / 2, z - size / 2) > size / 2;
				return outside || rise > 2 || height < system(IID_WaterManager).GetWaterLevel(x, z) - 2 ? "#" : ".";
			}));
			for (const id of ranges.GetEntitiesByPlayer(0))
			{
				const at = part(id, IID_ResourceSupply)?.GetType().generic == "wood" && placeOf(id);
				if (at)
					rows[Math.floor(at[1] / cell)][Math.floor(at[0] / cell)] = "T";
			}
			return rows.reverse().map(row => row.join(""));
		},

		// A script cannot seed the engine's generator, but it can move along its sequence.
		reseed(draws)
		{
			for (let i = 0; i < draws; ++i)
				Math.random();
			return null;
		}
	};

	const guarded = work => {
		try
		{
			return { "value": work() };
		}
		catch (error)
		{
			return { "error": `${error} ${error.stack}` };
		}
	};

	// Each /step replies with this whole state, which costs as much as the turn. Petra does not use it.
	Object.getPrototypeOf(system(IID_AIInterface)).GetFullRepresentation = () => ({});
	globalThis.warcoach = (caller, name, ...args) => caller == match ? guarded(() => functions[name](...args)) : null;
	return guarded(() => !!functions.look());
}
