# Joins the files of page/ into the page that html.c embeds. Its content security policy names the style and the script
# by their hashes, so that nothing else in the page can ever run.
PAGE_FOLDER := src/report/html/page
PAGE_SCRIPTS := $(patsubst %,$(PAGE_FOLDER)/%.js,profile dom table functions flame calls source layout flow main)
PAGE := $(BUILD)/$(PAGE_FOLDER).html

# An element's content starts with the line break after its tag.
hash_of_element = $$({ echo; cat $(1); } | sha256sum | head -c 64 | tr a-f A-F | basenc --base16 -d | base64)

$(PAGE): $(PAGE_FOLDER)/page.html $(PAGE_FOLDER)/page.css $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	sed -e "s|@STYLE_HASH@|$(call hash_of_element,$(PAGE_FOLDER)/page.css)|" \
	    -e "s|@SCRIPT_HASH@|$(call hash_of_element,$(PAGE_SCRIPTS))|" \
	    -e '/@STYLE@/r $(PAGE_FOLDER)/page.css' $(PAGE_SCRIPTS:%=-e '/@SCRIPT@/r %') -e '/^@[A-Z]*@$$/d' $< >$@

$(BUILD)/src/report/html/html.o lint/src/report/html/html.c: $(PAGE)
$(BUILD)/src/report/html/html.o lint/src/report/html/html.c: HOST_FLAGS += -DPAGE_FILE='"$(PAGE)"'
