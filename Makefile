# Each target sets up whatever is missing, under .workspace/.
.PHONY: demo picture gazebo test installs oldest clean

# With this seed, the gas passes through a door and along the corridor to the robot's room.
DEMO_SEARCH = building_leak --seed 21

# A scenario as the first word of ARGS replaces DEMO_SEARCH.
demo:
	@tools/with-ros sourceseek up $(if $(filter-out -%,$(firstword $(ARGS))),,$(DEMO_SEARCH)) $(ARGS)

picture:
	rm -rf .workspace/picture
	tools/with-ros sourceseek search $(DEMO_SEARCH) $(ARGS) --out .workspace/picture
	cp .workspace/picture/search.gif docs/images/search.gif

gazebo:
	@tools/gazebo/install
	@tools/with-ros python tools/gazebo/search.py $(ARGS)

test:
	tools/with-ros ruff check
	tools/with-ros ruff format --check
	tools/with-ros mypy
	tools/with-ros pytest $(ARGS)

installs:
	tools/with-ros tools/check-installs

oldest:
	tools/test-oldest

clean:
	rm -rf .workspace
