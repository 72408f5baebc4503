package help

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
	"golang.org/x/text/language"
)

// A stemmer is the code of a language in [stemmers].
type stemmer string

var stemmers = map[stemmer]func(*snowballstem.Env) bool{
	"ar": arabic.Stem, "da": danish.Stem, "de": german.Stem, "en": english.Stem, "es": spanish.Stem, "fi": finnish.Stem,
	"fr": french.Stem, "ga": irish.Stem, "hu": hungarian.Stem, "it": italian.Stem, "nl": dutch.Stem, "pt": portuguese.Stem,
	"nb": norwegian.Stem, "nn": norwegian.Stem, "no": norwegian.Stem,
	"ro": romanian.Stem, "ru": russian.Stem, "sv": swedish.Stem, "ta": tamil.Stem, "tr": turkish.Stem,
}

// stemmerFor returns a language's stemmer. A language without one gets English, for the English words in its text.
func stemmerFor(tag language.Tag) stemmer {
	if base, _ := tag.Base(); stemmers[stemmer(base.String())] != nil {
		return stemmer(base.String())
	}
	return "en"
}

// maxStemBytes spares the stemmers what can't be a word.
const maxStemBytes = 100

func (s stemmer) stem(word string) string {
	if len(word) > maxStemBytes {
		return word
	}
	env := snowballstem.NewEnv(word)
	stemmers[s](env)
	return env.Current()
}

// terms returns the forms in which a word is indexed and searched for. They start with the
// language, so that a question meets an article only through that article's stemmer. A stemmer
// needs the accents, but people leave them out, so there is a second form if that changes the stem.
func (s stemmer) terms(word string) []string {
	prefix := string(s) + "·" // the tokenizer takes any character outside ASCII for a letter
	exact := withoutAccents(s.stem(word))
	if plain := withoutAccents(word); plain != word {
		if plain = s.stem(plain); plain != exact {
			return []string{prefix + exact, prefix + plain}
		}
	}
	return []string{prefix + exact}
}

// stopWords would make any question match some article. They have no accents.
var stopWords = map[stemmer][]string{
	"en": strings.Fields(`a about am an and any are as at be been but by can could d did didn do does doesn don for from
		get had has have hello hi how i if in is isn it its ll m may me my no not of on or our please re s should so some t tell that the
		their them there these they this to ve was we were what when where which who why will with would you your`),
	"de": strings.Fields(`aber als auch auf aus bei bin bitte das dass dem den der des die du ein eine einem einen einer es fur habe haben
		hallo hat ich ihr ihre im ist kann konnen man mein meine meinen mich mir mit nicht oder sie sind und von wann warum welche wenn wer wie wir wird wo zu zum zur`),
	"es": strings.Fields(`al como con cual cuando de del donde el en es esta este hay hola la las le lo los mi mis o para por puede puedo que se si su sus tengo un una y yo`),
	"fr": strings.Fields(`ai au aux avec bonjour c ce cette comment dans de des du elle en est et il j je l la le les ma mes mon n ne nous ou par pas
		peut peux pour pourquoi puis qu quand que quel quelle qui se si sont sur un une vos votre vous y`),
	"it": strings.Fields(`al alla che chi ci ciao come con cosa da dei del della di dove e gli ho il io l la le lo mi mia mio non o per perche posso quale quando se si sono su un una uno`),
	"nl": strings.Fields(`aan als bij dat de die dit een en er hallo heb het hoe ik je jullie kan met mijn naar niet om op te u uw van voor waar waarom wanneer wat welke wie zijn`),
	"pt": strings.Fields(`ao com como da das de dos e em eu meu minha na nao o ola onde os ou para por posso qual quando que se seu sua tem tenho um uma`),
	"ru": strings.Fields(`а в вы где для если и из к как когда ли мне мои моя можно на не о по почему с у что это я`),
}

// closeness says how well an article's language suits a reader. It is 0 for another language, and
// higher for the reader's own script and region.
func closeness(reader, written language.Tag) (n int) {
	if sure(reader.Base()) != sure(written.Base()) {
		return 0
	}
	if sure(reader.Script()) == sure(written.Script()) {
		n += 2
	}
	if sure(reader.Region()) == sure(written.Region()) {
		n++
	}
	return n + 1
}

// sure takes the likeliest value for a part that a tag leaves out.
func sure[T any](part T, _ language.Confidence) T { return part }
