package complaint

import "strings"

const (
	// advice is a sentence that tells the reader what to do.
	advice pattern = `(?i)^(?:(?:[-*•]|\d+[.)]|or|then|hint:?|tip:?|help:|fix:|solution:|action:) )*(?:please|make sure|ensure|try|run|re-?run|see|visit|check|verify|set|use|install|reinstall|create|add|pass|export|provide|specify|` +
		`start (?:it|the|your)|get (?:one|an?|your)|consider|give|supply|put|place|configure|define|remove|delete|restart|log ?in|sign in|download|enable|upgrade|update|you (?:can|may|must|need|should|have to)|did you|is (?:the|it)|if (?:you|this|the)|to \w+ .*[,:]|for (?:more|help|details)|examples?|hint|tip|troubleshooting)\b`
	// idleAdvice helps nobody who is stuck, or is a row in a list of commands.
	idleAdvice  pattern = `(?i)^(?:see|visit|for |examples?|troubleshooting|\S+\s{2})|--help|\breport\b|(?:file|open) an? (?:issue|bug)|\blogs?\b|try again|--verbose|--debug|npm help`
	sentenceEnd pattern = `[.!;] +| - |\n`

	tool pattern = `(?:sudo )?(?:npx|npm|pnpm|yarn|bunx?|deno|node|uvx?|pipx?|pip3|python3?|poetry|conda|brew|apt(?:-get)?|dnf|yum|apk|winget|choco|scoop|cargo|rustup|go|gem|bundle|composer|dotnet|docker|` +
		`git|gh|gcloud|az|aws|kubectl|ollama|playwright|nvm|chmod|chown|mkdir|xcode-select|xattr)`
	runs pattern = `\b(?i:run|running|execute|executing|try|use|using|with|via|install|command)\b`
	// A command is in quotes after a verb, on a line of its own, or runs to the end of its sentence.
	quotedCommand pattern = runs + `:? +(?:\x60([^\x60\n]+ [^\x60\n]+)\x60|"([a-z][^"\n]* [^"\n]+)"|'([a-z][^'\n]* [^'\n]+)')|\x60(` + tool + ` [^\x60\n]+)\x60`
	loneCommand   pattern = `(?m)^(?:[$>] |[-*•] |\d+[.)] )?(` + tool + ` [\w@.-][^:\n]*(?::\S[^:\n]*)?)$|(?i:run|execute|command)[^\n]*:\n(?:\$ )?([a-z][\w./-]* [\w-][^\n:]*)$`
	inlineCommand pattern = `(?m)(?:` + runs + `:?|:) +(` + tool + ` .+)$|\b(?i:run|execute): +([a-z][\w./-]* .+)$`
	afterCommand  pattern = `(?: +(?:to|first|and|or|in|before|then|from the|if|for|manually|again)\b.*| +[(#].*|[.,;!]+(?: .*)?)$`
	// notCommand is prose that starts with a program's name, or a command that only shows more text.
	notCommand pattern = `^-|--help|\bhelp\b|^gem env|^npm run$|--trace-|^\S+ (?:is|was|has|not|cannot|failed|error|v?\d|version|requires|exited|daemon|executable|command|binary|warn|ERR)`
	failedRun  pattern = `(?im)^.*(?:Command failed|^command (?:sh|C:|git)|returned non-zero).*$`
)

func adviceIn(paragraph string) string {
	for _, sentence := range sentenceEnd.Regexp().Split(paragraph, 60) {
		sentence = strings.TrimSpace(thrown.Remove(sentence))
		if advice.Matches(sentence) && !idleAdvice.Matches(sentence) && !strings.HasSuffix(sentence, ":") && strings.Contains(sentence, " ") {
			return strings.TrimRight(sentence, ".")
		}
	}
	return ""
}

func commandIn(paragraph string) string {
	paragraph = failedRun.Remove(paragraph)
	for _, form := range []pattern{quotedCommand, loneCommand, inlineCommand} {
		for _, command := range form.Groups(paragraph) {
			if form != quotedCommand {
				command = afterCommand.Remove(command)
			}
			if strings.Contains(command, " ") && !notCommand.Matches(command) {
				return command
			}
		}
	}
	return ""
}
