"""How an emulator's process answers the tests: one line out for each line of JSON in."""

import json
import sys


def answer_requests(**actions):
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        try:
            actions[action](*arguments)
            print("answer null", flush=True)
        except Exception as error:
            print("answer", json.dumps(str(error)), flush=True)
