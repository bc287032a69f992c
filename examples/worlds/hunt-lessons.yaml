name: Hunting lessons
description: >
  The hunter and the beast of hunt.yaml under the built-in animation, stalking and fighting without
  end. Recordings of it are what hunt.safetensors learned from.
physics: {rate: 20}
terrain:
  size: [140, 140]
  height: 1.6 * sin(9 * x + 40) * cos(8 * z) + 0.4 * sin(21 * x + 15 * z) + 0.12 * cos(37 * z - 29 * x)
sky: {hour: 9.5}

types:
  fighter:
    body: dynamic
    attributes: {plan: idle, pace: 0, wish: 0, veer: 0, spin: 0, slow: 1.6, fast: 4.6, reach: 3.6, agility: 300}
    relations: {foe: fighter}
    timers: {decide: 0.5}
  hunter:
    extends: fighter
    category: hunter
    size: [0.6, 1.8, 0.5]
    color: "#2f6f8f"
    skeleton:
      plan: biped
      bones:
        head: {color: "#e0ac86"}
        hand_l: {color: "#e0ac86"}
        hand_r: {color: "#e0ac86"}
        hips: {color: "#5b4230"}
        thigh_l: {color: "#c9b78e"}
        thigh_r: {color: "#c9b78e"}
        shin_l: {color: "#5b4230"}
        shin_r: {color: "#5b4230"}
        foot_l: {color: "#3b2a20"}
        foot_r: {color: "#3b2a20"}
        spear:
          parent: hand_r
          from: [0.26, 0.85, 0.6]
          to: [0.26, 0.85, -1.4]
          thickness: [0.06, 0.06]
          color: "#d8c9a3"
  beast:
    extends: fighter
    category: beast
    size: [0.9, 1.6, 2.6]
    mass: 6
    color: "#8a4a32"
    attributes: {slow: 1.5, fast: 5, agility: 150}
    skeleton:
      plan: quadruped
      bones:
        neck: {color: "#4a2b22"}
        jaw: {color: "#d9c3a0"}
        tail_2: {color: "#4a2b22"}

entities:
  hunter: {at: ["random(-6, 6)", 5], relations: {foe: beast}}
  beast: {at: ["random(-6, 6)", -5], heading: 180, relations: {foe: hunter}}

rules:
  decide:
    on: decide
    for: fighter
    let: {luck: random(), gap: distance(foe)}
    do: |
      wish = 0
      veer = choice(0, 0, random(-100, 100), random(-180, 180)) * (gap < 12)
      if plan == "die" or (age > 36 and plan != "attack"):
        plan = "die"
        decide = 9
      elif plan in ("idle", "walk", "run") and luck < (0.75 if gap < reach else 0.2):
        plan = choice("attack", "attack", "attack", "flinch", "dodge") if gap < reach else choice("attack", "roar", "roar", "flinch", "dodge")
        decide = (0.8 if is_a(self, hunter) else 1) if plan == "attack" else 1.2 if plan == "roar" else 0.6 if plan == "dodge" else 0.5
      else:
        plan = choice("idle", "walk", "walk", "run", "run") if gap < 12 else "run"
        wish = (0 if plan == "idle" else slow if plan == "walk" else fast) * random(0.9, 1.1)
        decide = random(0.6, 2.6)
  act:
    for: fighter
    let:
      hop: -5 if plan == "dodge" and action == plan and action_time < 0.35 else wish
      aim: bearing(foe) + veer
      rate: 0 if plan in ("die", "flinch", "roar") else 60 if plan == "idle" else agility
    do: |
      perform(plan)
      pace += clamp(hop - pace, -22 * dt, (22 if pace < 0 else 12) * dt)
      spin += clamp(clamp(3 * ((aim + 180) % 360 - 180), -rate, rate) - spin, -900 * dt, 900 * dt)
      turn(spin)
      forward(pace)

cameras:
  side: {follow: hunter, at: [7, 4, 7], look_at: [0, 1, 0], lag: 0.3}
