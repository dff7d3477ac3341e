[How every probe plays. The routines Tell and TellEnding, and the constants, are written per game.]

Use undo prevention.

The events told is a number that varies.
The question asked is a truth state that varies.

To decide which number is the right position: (- (TwinMark->8) -).
To decide which number is the event count: (- EVENT_COUNT -).
To decide whether the game has a question: (- (HAS_QUESTION) -).
To decide whether TextWorld is tracking: (- (trace_actions) -).
To say event (N - number): (- Tell({N}); -).
To say the ending: (- TellEnding(); -).

[The banner would put the goal and the names of the choices in one step, which reads as a fact.]
The display banner rule is not listed in the startup rulebook.
The room description heading rule is not listed in the carry out looking rulebook.
The standard report waiting rule is not listed in the report waiting rulebook.
First for printing the things on the floor: rule succeeds.

[TextWorld learns of a change of state from a line in this form, and removes the line.]
To announce (change - text):
	if TextWorld is tracking, say "[bracket][change] - succeeded[close bracket][line break]".

Carry out waiting when the question asked is false:
	if the events told is less than the event count:
		increment the events told;
		say "[event events told][line break]";
	otherwise if the game has a question:
		now the question asked is true;
		announce "hearing the question";
	otherwise:
		say "[the ending][line break]";
		now the location is solved;
		announce "ending the visit".

To repeat the question:
	if the question asked is true and the location is undecided, say "[the ending][line break]".

Every turn: repeat the question.
After printing a parser error: repeat the question.
After asking which do you mean: repeat the question.

Picking is an action applying to one visible thing.

Check picking when the question asked is false:
	say "Not yet. Type wait to go on." instead.

Check picking something that is not an option:
	say "That is not one of the choices." instead.

Carry out picking:
	if the position of the noun is the right position:
		say "That is right.";
		now the location is solved;
	otherwise:
		say "That is wrong.";
		now the location is failed.

Before going a direction (called the way):
	repeat with candidate running through options:
		if the printed name of the candidate is the printed name of the way:
			try picking the candidate instead.

[Left to itself, the parser would answer a bare verb by asking for a noun, without the question.]
To ask for a name:
	say "Name one of the choices.";
	repeat the question.
