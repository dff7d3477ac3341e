"""The yardstick: one process, stock TextWorld with admissible commands, and the OpenAI SDK.

python benchmarks/plain_loop.py URL STEPS REPEATS GAME.z8 ...
"""

import sys

import openai
import textworld

INFOS = textworld.EnvInfos(admissible_commands=True, objective=True)


def play(client: openai.OpenAI, game: str, steps: int) -> None:
    env = textworld.start(game, INFOS)
    state = env.reset()
    for _ in range(steps):
        commands = "\n".join(state.admissible_commands)
        prompt = f"Goal:\n{state.objective}\n\nNow:\n{state.feedback}\n\nCommands:\n{commands}"
        reply = client.chat.completions.create(
            model="stub", messages=[{"role": "user", "content": prompt}]
        )
        state, _, done = env.step(reply.choices[0].message.content)
        if done:
            break
    env.close()


def main(url: str, steps: str, repeats: str, *games: str) -> None:
    client = openai.OpenAI(base_url=url, api_key="none")
    for game in games * int(repeats):
        play(client, game, int(steps))


if __name__ == "__main__":
    main(*sys.argv[1:])
